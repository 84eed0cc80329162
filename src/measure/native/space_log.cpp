#include "measure/native/space_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace whittle::native {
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
      shared_(arena.map(raw::space_offset(number), sizeof(raw::Space))) {}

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
    if (read_bytes_ / raw::log_chunk_bytes == chunks_.size()) {
      chunks_.push_back(arena_.map(raw::space_offset(number_) + raw::log_offset + read_bytes_, raw::log_chunk_bytes));
    }
    const auto& record =
        *reinterpret_cast<const raw::Record*>(chunks_.back().bytes() + (read_bytes_ % raw::log_chunk_bytes));
    read_record(record);
    read_bytes_ += record.bytes;
    sizes_at_.emplace_back(read_bytes_, sizes());
  }
}

void SpaceLog::read_record(const raw::Record& record) {
  using Type = raw::RecordType;
  if (record.type == Type::unit) {
    const UnitView unit(*units_.emplace_back(static_cast<const raw::UnitRecord*>(&record)));
    meanings_.insert(meanings_.end(), unit.meanings.begin(), unit.meanings.end());
    blocks_ += unit.record.blocks;
  } else if (record.type == Type::departure) {
    meanings_.push_back(
        raw::CounterMeaning::of(departures_.emplace_back(static_cast<const raw::DepartureRecord*>(&record))->weight));
  } else if (record.type == Type::object) {
    const auto& object = static_cast<const raw::ObjectRecord&>(record);
    objects_.push_back(totals_.object(text_after(object), object.kind, number_));
  } else if (record.type == Type::region) {
    const auto& region = static_cast<const raw::RegionRecord&>(record);
    regions_.push_back({text_after(region), region.entries_counter});
    meanings_.push_back({0, raw::Event::none});
  } else if (record.type == Type::lease) {
    const auto& lease = static_cast<const raw::LeaseRecord&>(record);
    leases_by_bank_[lease.bank].push_back(&lease);
  } else if (record.type == Type::segment) {
    const auto& segment = static_cast<const raw::SegmentRecord&>(record);
    segment_names_[segment.segment] = text_after(segment);
    if (segment.discarded) discarded_segments_.insert(segment.segment);
  } else if (record.type == Type::process) {
    const auto& process = static_cast<const raw::ProcessRecord&>(record);
    const std::string name = text_after(process);
    totals_.processes[process.id] = {
        {name, text_after(process) + name.size() + 1, process.pid, process.parent}, process.selected, number_};
    if (visible_pid_ == 0) visible_pid_ = process.pid;
  } else if (record.type == Type::thread) {
    const auto& thread = static_cast<const raw::ThreadRecord&>(record);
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

/// Of a function's first instruction, whose probe is its unit's first.
Place SpaceLog::probe_place(uint32_t counter) const {
  if (counter < inherited_.counters) return parent_->probe_place(counter);
  const UnitView unit(*std::ranges::upper_bound(units_, counter, {}, &raw::UnitRecord::first_counter)[-1]);
  return {object(unit.record.object), unit.record.base + unit.probes.front().offset};
}

void SpaceLog::add_products(std::span<const int64_t> counters, raw::Totals& totals) const {
  for (size_t counter = inherited_.counters; counter < counters.size(); ++counter) {
    meanings_[counter - inherited_.counters].add_to(totals, counters[counter]);
  }
  if (parent_ != nullptr) return parent_->add_products(counters.first(inherited_.counters), totals);
  for (const int64_t calls : counters.first(raw::syscall_counters)) totals[raw::index(raw::Event::Sys)] += calls;
}

// ---- Banks ----

raw::Totals SpaceLog::read_bank(uint32_t bank, std::vector<int64_t>& counters) const {
  counters.resize(sizes().counters);
  arena_.read(raw::space_offset(number_) + raw::bank_offset(bank), std::as_writable_bytes(std::span(counters)));
  raw::Totals totals{};
  add_products(counters, totals);
  return totals;
}

Count SpaceLog::instructions() {
  catch_up();
  Count sum = 0;
  std::vector<int64_t> counters;
  for (const auto& [bank, leases] : leases_by_bank_) {
    if (leases.front()->counted) sum += read_bank(bank, counters)[raw::index(raw::Event::Ir)];
  }
  return sum;
}

void SpaceLog::credit(const raw::LeaseRecord& lease, const raw::Totals& totals_after) {
  std::string name = segment_names_[lease.segment];
  if (lease.region != raw::nobody) name += (name.empty() ? "" : "/") + region(lease.region).name;
  raw::Totals& of_thread = totals_.threads[{lease.process, lease.thread}].totals;
  raw::Totals unnamed{};
  raw::Totals& of_region = name.empty() ? unnamed : totals_.regions[name].totals;
  for (size_t event = 0; event < raw::event_count; ++event) {
    const int64_t gained = totals_after[event] - lease.totals_before[event];
    of_thread[event] += gained;
    of_region[event] += gained;
    totals_.all[event] += gained;
  }
}

void SpaceLog::harvest_banks() {
  std::vector<int64_t> counters;
  for (const auto& [bank, leases] : leases_by_bank_) {
    const uint32_t segment = leases.front()->segment;
    if (!leases.front()->counted || discarded_segments_.contains(segment)) continue;
    const raw::Totals at_end = read_bank(bank, counters);
    for (size_t index = 0; index < leases.size(); ++index)
      credit(*leases[index], index + 1 < leases.size() ? leases[index + 1]->totals_before : at_end);
    std::ranges::transform(counters, counters_, counters_.begin(), std::plus());

    const std::string& dump = segment_names_[segment];
    for (uint32_t number = 0; number < sizes().regions; ++number) {
      const auto& [name, entries_counter] = region(number);
      if (counters[entries_counter] != 0)
        totals_.regions[dump.empty() ? name : fmt::format("{}/{}", dump, name)].entries += counters[entries_counter];
    }
    for (uint32_t number = 0; number < raw::syscall_counters; ++number)
      totals_.system_calls[number] += counters[number];
  }
  for (const auto& [segment, name] : segment_names_) {
    if (!name.empty()) ++totals_.regions[name].entries;
  }
}

// ---- Code ----

void SpaceLog::add_departure(const raw::DepartureRecord& departure, Count times) {
  if (departure.block < inherited_.blocks) return parent_->add_departure(departure, times);
  const UnitView unit(*std::ranges::upper_bound(units_, departure.block, {}, &raw::UnitRecord::first_block)[-1]);
  std::span<const uint8_t> lengths = unit.lengths;
  const uint8_t* bytes = unit.bytes;
  const size_t index = departure.block - unit.record.first_block;
  for (const raw::Block& earlier : unit.blocks.first(index)) {
    lengths = lengths.subspan(earlier.instructions);
    bytes += earlier.size;
  }
  const raw::Block& block = unit.blocks[index];
  size_t ran = 0;
  for (uint32_t offset = block.offset; offset < departure.offset;) offset += lengths[ran++];

  const Index code = object(unit.record.object);
  for (const raw::Probe& probe : unit.probes) {
    const bool is_wrongly_counted = (probe.offset >= departure.offset) == departure.block_counted;
    if (probe.block == index && probe.each_time != raw::Event::none && is_wrongly_counted)
      totals_.sites.add({code, unit.record.base + probe.offset}, probe.each_time,
                        departure.block_counted ? -times : times);
  }
  if (departure.block_counted) {
    const Stretch rest{{code, unit.record.base + departure.offset},
                       lengths.subspan(ran, block.instructions - ran),
                       bytes + (departure.offset - block.offset)};
    totals_.sites.add(rest, -times);
  } else {
    totals_.sites.add({{code, unit.record.base + block.offset}, lengths.first(ran), bytes}, times);
  }
}

void SpaceLog::harvest_departures() {
  for (const raw::DepartureRecord* departure : departures_) {
    const Count times = counters_[departure->counter];
    if (times == 0) continue;
    add_departure(*departure, times);
    FlowSolver::ExtraFlow& flow = extra_flow_[departure->block];
    (departure->block_counted ? flow.into_end : flow.into_start) -= times;
  }
}

void SpaceLog::harvest_unit(const UnitView& unit) {
  const std::span<const int64_t> counters =
      std::span(counters_).subspan(unit.record.first_counter, unit.record.counters);
  const std::span<const int64_t> counts = solver_.solve(unit, counters, extra_flow_);
  const Index code = object(unit.record.object);
  Stretch stretch{.lengths = unit.lengths.first(0), .bytes = unit.bytes};
  for (size_t index = 0; index < unit.blocks.size(); ++index) {
    const raw::Block& block = unit.blocks[index];
    stretch.start = {code, unit.record.base + block.offset};
    stretch.lengths = {stretch.lengths.data() + stretch.lengths.size(), block.instructions};
    totals_.sites.add(stretch, counts[index]);
    stretch.bytes += block.size;
  }
  size_t counter = counters.size();
  for (const raw::Probe& probe : unit.probes | std::views::reverse) {
    const Place place{code, unit.record.base + probe.offset};
    if (probe.each_time != raw::Event::none) totals_.sites.add(place, probe.each_time, counts[probe.block]);
    for (size_t event = probe.count; event-- > 0;) {
      totals_.sites.add(place, static_cast<raw::Event>(raw::index(probe.first_event) + event), counters[--counter]);
    }
    counter -= probe.leading_spare ? 1 : 0;
  }
}

void SpaceLog::harvest_inputs() {
  for (const raw::VaryingInput& input : std::span(shared().inputs).first(shared().input_count)) {
    const Place place = input.object == raw::nobody ? Place{} : Place{object(input.object), input.after_address - 1};
    totals_.inputs[{static_cast<InputKind>(input.kind), input.what.data(), place}] += input.times;
  }
}

void SpaceLog::harvest_calls() {
  const uint32_t count = std::min(shared().call_nodes.load(), raw::max_call_nodes);
  if (count == 0) return;
  const size_t node_bytes = raw::call_node_bytes(arena_.header().settings);
  absl::flat_hash_map<uint32_t, uint32_t> functions;
  std::vector<Index> merged;
  merged.reserve(count);
  // A piece at a time, so that the nodes are not in memory twice.
  constexpr uint32_t at_once = 1U << 16;
  for (uint32_t first = 0; first < count; first += at_once) {
    const uint64_t offset = raw::space_offset(number_) + raw::call_nodes_offset + (first * node_bytes);
    const ArenaView nodes = arena_.map(offset, at_once * node_bytes);
    for (uint32_t index = 0; index < std::min(at_once, count - first); ++index) {
      const auto& node = *reinterpret_cast<const raw::CallNode*>(nodes.bytes() + (index * node_bytes));
      const bool is_root =
          node.parent == raw::nobody || node.function < raw::syscall_counters;  // Or was never filled in.
      const auto [function, is_new] = functions.try_emplace(is_root ? raw::nobody : node.function);
      if (is_new) function->second = totals_.calls.function_at(is_root ? Place{} : probe_place(node.function));
      merged.push_back(totals_.calls.add(is_root ? no_index : merged[node.parent], function->second, node.calls,
                                         reinterpret_cast<const int64_t*>(&node + 1)));
    }
    if (shared().state == raw::Space::finished) arena_.discard(offset, at_once * node_bytes);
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
  harvest_departures();
  // A unit's flow may go on into earlier units, never into later ones.
  for (const raw::UnitRecord* unit : units_ | std::views::reverse) harvest_unit(UnitView(*unit));
  if (parent_ != nullptr) pass_to_parent();
  harvest_inputs();
  harvest_calls();
  for (const Index code : objects_) totals_.read_perf_map(code, shared().pid, visible_pid_);
}

}  // namespace whittle::native
