#include "engine/launcher/space_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace whittle::launcher {
namespace {

template <typename Record>
const char* text_after(const Record& record) {
  return reinterpret_cast<const char*>(&record + 1);
}

}  // namespace

SpaceLog::SpaceLog(const SharedArena& arena, uint32_t number, RunTotals& totals)
    : arena_(arena),
      number_(number),
      totals_(totals),
      shared_(arena.map(protocol::space_offset(number), sizeof(protocol::SpaceHeader))) {}

// ---- Reading ----

void SpaceLog::inherit_from(SpaceLog& parent) {
  parent_ = &parent;
  parent.catch_up();
  const auto after =
      std::ranges::upper_bound(parent.sizes_at_, shared().parent_log_bytes, {}, &std::pair<uint64_t, Sizes>::first);
  inherited_ = after == parent.sizes_at_.begin() ? parent.inherited_ : after[-1].second;
}

void SpaceLog::catch_up() {
  for (const uint64_t end = shared().log_bytes; read_bytes_ < end;) {
    if (read_bytes_ / protocol::log_chunk_bytes == chunks_.size()) {
      chunks_.push_back(
          arena_.map(protocol::space_offset(number_) + protocol::log_offset + read_bytes_, protocol::log_chunk_bytes));
    }
    const auto& record =
        *reinterpret_cast<const protocol::Record*>(chunks_.back().bytes() + (read_bytes_ % protocol::log_chunk_bytes));
    read_record(record);
    read_bytes_ += record.bytes;
    sizes_at_.emplace_back(read_bytes_, sizes());
  }
}

void SpaceLog::read_record(const protocol::Record& record) {
  using Type = protocol::RecordType;
  if (record.type == Type::fragment) {
    const FragmentView fragment(*fragments_.emplace_back(static_cast<const protocol::FragmentRecord*>(&record)));
    meanings_.insert(meanings_.end(), fragment.meanings.begin(), fragment.meanings.end());
    blocks_ += fragment.record.blocks;
  } else if (record.type == Type::early_exit) {
    meanings_.push_back(protocol::CounterMeaning::of(
        early_exits_.emplace_back(static_cast<const protocol::EarlyExitRecord*>(&record))->weight));
  } else if (record.type == Type::object) {
    const auto& object = static_cast<const protocol::ObjectRecord&>(record);
    objects_.push_back(totals_.object(text_after(object), object.kind, number_));
  } else if (record.type == Type::region) {
    const auto& region = static_cast<const protocol::RegionRecord&>(record);
    regions_.push_back({text_after(region), region.entries_counter});
    meanings_.push_back({0, Event::none});
  } else if (record.type == Type::lease) {
    const auto& lease = static_cast<const protocol::LeaseRecord&>(record);
    leases_by_bank_[lease.bank].push_back(&lease);
  } else if (record.type == Type::phase) {
    const auto& phase = static_cast<const protocol::PhaseRecord&>(record);
    phase_names_[phase.phase] = text_after(phase);
    if (phase.discarded) discarded_phases_.insert(phase.phase);
  } else if (record.type == Type::process) {
    const auto& process = static_cast<const protocol::ProcessRecord&>(record);
    const std::string name = text_after(process);
    totals_.processes[process.id] = {
        {name, text_after(process) + name.size() + 1, process.pid, process.parent}, process.selected, number_};
    if (visible_pid_ == 0) visible_pid_ = process.pid;
  } else if (record.type == Type::thread) {
    const auto& thread = static_cast<const protocol::ThreadRecord&>(record);
    totals_.threads[{thread.process, thread.number}].name = text_after(thread);
  }
}

// ---- Numbers that may be a parent's ----

SpaceLog::Sizes SpaceLog::sizes() const {
  const auto plus = [](uint32_t inherited, const auto& own) { return static_cast<uint32_t>(inherited + own.size()); };
  return {plus(inherited_.objects, objects_), plus(inherited_.regions, regions_), plus(inherited_.counters, meanings_),
          inherited_.blocks + blocks_};
}

Index SpaceLog::object(uint32_t number) const {
  return number < inherited_.objects ? parent_->object(number) : objects_[number - inherited_.objects];
}

const SpaceLog::NamedRegion& SpaceLog::region(uint32_t number) const {
  return number < inherited_.regions ? parent_->region(number) : regions_[number - inherited_.regions];
}

/// Of a function's first instruction, whose probe is its fragment's first.
Place SpaceLog::probe_place(uint32_t counter) const {
  if (counter < inherited_.counters) return parent_->probe_place(counter);
  const FragmentView fragment(
      *std::ranges::upper_bound(fragments_, counter, {}, &protocol::FragmentRecord::first_counter)[-1]);
  return {object(fragment.record.object), fragment.record.base + fragment.probes.front().offset};
}

void SpaceLog::add_products(std::span<const int64_t> counters, protocol::Totals& totals) const {
  for (size_t counter = inherited_.counters; counter < counters.size(); ++counter) {
    meanings_[counter - inherited_.counters].add_to(totals, counters[counter]);
  }
  if (parent_ != nullptr) return parent_->add_products(counters.first(inherited_.counters), totals);
  for (const int64_t calls : counters.first(protocol::system_call_counters)) totals[index("Sys"_event)] += calls;
}

// ---- Banks ----

protocol::Totals SpaceLog::read_bank(uint32_t bank, std::vector<int64_t>& counters) const {
  counters.resize(sizes().counters);
  arena_.read(protocol::space_offset(number_) + protocol::bank_offset(bank),
              std::as_writable_bytes(std::span(counters)));
  protocol::Totals totals{};
  add_products(counters, totals);
  return totals;
}

Count SpaceLog::instructions() {
  catch_up();
  Count sum = 0;
  std::vector<int64_t> counters;
  for (const auto& [bank, leases] : leases_by_bank_) {
    if (leases.front()->phase != protocol::no_number) sum += read_bank(bank, counters)[index("Ir"_event)];
  }
  return sum;
}

void SpaceLog::credit(const protocol::LeaseRecord& lease, const protocol::Totals& totals_after) {
  std::string name = phase_names_[lease.phase];
  if (lease.region != protocol::no_number) name += (name.empty() ? "" : "/") + region(lease.region).name;
  protocol::Totals& of_thread = totals_.threads[{lease.process, lease.thread}].totals;
  protocol::Totals unnamed{};
  protocol::Totals& of_region = name.empty() ? unnamed : totals_.regions[name].totals;
  for (size_t event = 0; event < event_table.size(); ++event) {
    const int64_t gained = totals_after[event] - lease.totals_before[event];
    of_thread[event] += gained;
    of_region[event] += gained;
    totals_.all[event] += gained;
  }
}

void SpaceLog::harvest_banks() {
  std::vector<int64_t> counters;
  for (const auto& [bank, leases] : leases_by_bank_) {
    const uint32_t phase = leases.front()->phase;
    if (phase == protocol::no_number || discarded_phases_.contains(phase)) continue;
    const protocol::Totals at_end = read_bank(bank, counters);
    for (size_t index = 0; index < leases.size(); ++index)
      credit(*leases[index], index + 1 < leases.size() ? leases[index + 1]->totals_before : at_end);
    std::ranges::transform(counters, counters_, counters_.begin(), std::plus());

    const std::string& dump = phase_names_[phase];
    for (uint32_t number = 0; number < sizes().regions; ++number) {
      const auto& [name, entries_counter] = region(number);
      if (counters[entries_counter] != 0)
        totals_.regions[dump.empty() ? name : fmt::format("{}/{}", dump, name)].entries += counters[entries_counter];
    }
    for (uint32_t number = 0; number < protocol::system_call_counters; ++number)
      totals_.system_calls[number] += counters[number];
  }
  for (const auto& [phase, name] : phase_names_) {
    if (!name.empty()) ++totals_.regions[name].entries;
  }
}

// ---- Code ----

void SpaceLog::add_early_exit(const protocol::EarlyExitRecord& early_exit, Count times) {
  if (early_exit.block < inherited_.blocks) return parent_->add_early_exit(early_exit, times);
  const FragmentView fragment(
      *std::ranges::upper_bound(fragments_, early_exit.block, {}, &protocol::FragmentRecord::first_block)[-1]);
  std::span<const uint8_t> lengths = fragment.lengths;
  const uint8_t* bytes = fragment.bytes;
  const size_t index = early_exit.block - fragment.record.first_block;
  for (const protocol::BlockRecord& earlier : fragment.blocks.first(index)) {
    lengths = lengths.subspan(earlier.instructions);
    bytes += earlier.size;
  }
  const protocol::BlockRecord& block = fragment.blocks[index];
  size_t ran = 0;
  for (uint32_t offset = block.offset; offset < early_exit.offset;) offset += lengths[ran++];

  const Index code = object(fragment.record.object);
  for (const protocol::Probe& probe : fragment.probes) {
    const bool is_wrongly_counted = (probe.offset >= early_exit.offset) == early_exit.block_counted;
    if (probe.block == index && probe.each_time != Event::none && is_wrongly_counted)
      totals_.sites.add({code, fragment.record.base + probe.offset}, probe.each_time,
                        early_exit.block_counted ? -times : times);
  }
  if (early_exit.block_counted) {
    const Stretch rest{{code, fragment.record.base + early_exit.offset},
                       lengths.subspan(ran, block.instructions - ran),
                       bytes + (early_exit.offset - block.offset)};
    totals_.sites.add(rest, -times);
  } else {
    totals_.sites.add({{code, fragment.record.base + block.offset}, lengths.first(ran), bytes}, times);
  }
}

void SpaceLog::harvest_early_exits() {
  for (const protocol::EarlyExitRecord* early_exit : early_exits_) {
    const Count times = counters_[early_exit->counter];
    if (times == 0) continue;
    add_early_exit(*early_exit, times);
    flow::FlowSolver::ExtraFlow& flow = extra_flow_[early_exit->block];
    (early_exit->block_counted ? flow.into_end : flow.into_start) -= times;
  }
}

void SpaceLog::harvest_fragment(const FragmentView& fragment) {
  const std::span<const int64_t> counters =
      std::span(counters_).subspan(fragment.record.first_counter, fragment.record.counters);
  const std::span<const int64_t> counts =
      solver_.solve(fragment.blocks, fragment.record.first_block, counters, extra_flow_);
  const Index code = object(fragment.record.object);
  Stretch stretch{.lengths = fragment.lengths.first(0), .bytes = fragment.bytes};
  for (size_t index = 0; index < fragment.blocks.size(); ++index) {
    const protocol::BlockRecord& block = fragment.blocks[index];
    stretch.start = {code, fragment.record.base + block.offset};
    stretch.lengths = {stretch.lengths.data() + stretch.lengths.size(), block.instructions};
    totals_.sites.add(stretch, counts[index]);
    stretch.bytes += block.size;
  }
  size_t counter = counters.size();
  for (const protocol::Probe& probe : fragment.probes | std::views::reverse) {
    const Place place{code, fragment.record.base + probe.offset};
    if (probe.each_time != Event::none) totals_.sites.add(place, probe.each_time, counts[probe.block]);
    for (size_t left = probe.counters; left > 0; --left) {
      const Event event = fragment.meanings[--counter].event;
      if (event != Event::none) totals_.sites.add(place, event, counters[counter]);
    }
  }
}

void SpaceLog::harvest_inputs() {
  for (const protocol::InputNote& input : std::span(shared().inputs).first(shared().input_count)) {
    const Place place = input.object == protocol::no_number ? Place{} : Place{object(input.object), input.after - 1};
    totals_.inputs[{input.kind, input.what.data(), place}] += input.times;
  }
}

void SpaceLog::harvest_calls() {
  const uint32_t count = std::min(shared().call_nodes.load(), protocol::max_call_nodes);
  if (count == 0) return;
  const size_t node_bytes = protocol::call_node_bytes(arena_.header().settings);
  absl::flat_hash_map<uint32_t, uint32_t> functions;
  std::vector<Index> merged;
  merged.reserve(count);
  // A piece at a time, so that the nodes are not in memory twice.
  constexpr uint32_t at_once = 1U << 16;
  for (uint32_t first = 0; first < count; first += at_once) {
    const uint64_t offset = protocol::space_offset(number_) + protocol::call_nodes_offset + (first * node_bytes);
    const ArenaView nodes = arena_.map(offset, at_once * node_bytes);
    for (uint32_t index = 0; index < std::min(at_once, count - first); ++index) {
      const auto& node = *reinterpret_cast<const protocol::CallNode*>(nodes.bytes() + (index * node_bytes));
      const bool is_root = node.parent == protocol::no_number ||
                           node.function < protocol::system_call_counters;  // Or was never filled in.
      const auto [function, is_new] = functions.try_emplace(is_root ? protocol::no_number : node.function);
      if (is_new) function->second = totals_.calls.function_at(is_root ? Place{} : probe_place(node.function));
      merged.push_back(totals_.calls.add(is_root ? no_index : merged[node.parent], function->second, node.calls,
                                         reinterpret_cast<const int64_t*>(&node + 1)));
    }
    if (shared().state == protocol::SpaceHeader::finished) arena_.discard(offset, at_once * node_bytes);
  }
}

void SpaceLog::make_room() {
  counters_.resize(sizes().counters);
  extra_flow_.resize(sizes().blocks);
}

void SpaceLog::pass_to_parent() {
  parent_->make_room();
  for (uint32_t counter = 0; counter < inherited_.counters; ++counter)
    parent_->counters_[counter] += counters_[counter];
  for (uint32_t block = 0; block < inherited_.blocks; ++block) {
    parent_->extra_flow_[block].into_start += extra_flow_[block].into_start;
    parent_->extra_flow_[block].into_end += extra_flow_[block].into_end;
  }
}

void SpaceLog::harvest() {
  catch_up();
  make_room();
  totals_.sites.start_space();
  harvest_banks();
  harvest_early_exits();
  // A fragment's flow may go on into earlier fragments, never into later ones.
  for (const protocol::FragmentRecord* fragment : fragments_ | std::views::reverse)
    harvest_fragment(FragmentView(*fragment));
  if (parent_ != nullptr) pass_to_parent();
  harvest_inputs();
  harvest_calls();
  for (const Index code : objects_) totals_.read_perf_map(code, shared().pid, visible_pid_);
}

}  // namespace whittle::launcher
