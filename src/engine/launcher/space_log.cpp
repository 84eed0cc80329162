#include "engine/launcher/space_log.h"

#include <algorithm>

#include "engine/launcher/damage.h"

namespace whittle::launcher {

using protocol::no_number;
using protocol::RecordType;

// ---- Reading ----

void SpaceLog::continue_from(SpaceLog& parent, uint64_t parents_bytes) {
  parent_ = &parent;
  inherited_ = parent.inherited_;
  if (parents_bytes == 0) return;
  parent.read_to(parents_bytes);
  const auto fork = std::ranges::lower_bound(parent.sizes_at_, parents_bytes, {}, &std::pair<uint64_t, Sizes>::first);
  require_intact(fork != parent.sizes_at_.end() && fork->first == parents_bytes, "the place of a fork");
  inherited_ = fork->second;
}

void SpaceLog::read_to(uint64_t end) {
  while (const std::optional<LogReader::RawRecord> record = reader_.next(end)) {
    read_record(record->type, record->bytes);
    require_intact(sizes().counters <= protocol::max_counters, "the number of counters");
    sizes_at_.emplace_back(reader_.position(), sizes());
  }
}

void SpaceLog::read_record(RecordType type, ByteReader bytes) {
  switch (type) {
    case RecordType::padding:
      return;
    case RecordType::object:
      return read_object(bytes);
    case RecordType::fragment:
      return read_fragment(bytes);
    case RecordType::early_exit:
      return read_early_exit(bytes);
    case RecordType::process:
      return read_process(bytes);
    case RecordType::thread:
      return read_thread(bytes);
    case RecordType::lease:
      return read_lease(bytes);
    case RecordType::region:
      return read_region(bytes);
    case RecordType::phase:
      return read_phase(bytes);
  }
  throw MalformedBytes("the type of a record");
}

void SpaceLog::read_object(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::ObjectRecord>();
  require_intact(record.kind <= ObjectKind::generated, "the kind of an object");
  objects_.push_back(totals_.object(std::string(bytes.until_nul()), record.kind, number_));
}

void SpaceLog::read_fragment(ByteReader bytes) {
  const LoggedFragment fragment(bytes, totals_.settings);
  const Sizes before = sizes();
  require_intact(fragment.record.object < before.objects && fragment.record.first_block == before.blocks &&
                     fragment.record.first_counter == before.counters,
                 "the numbers of a fragment");
  fragments_.push_back(fragment);
  meanings_.insert(meanings_.end(), fragment.meanings.begin(), fragment.meanings.end());
  blocks_ += fragment.record.blocks;
}

void SpaceLog::read_early_exit(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::EarlyExitRecord>();
  require_intact(record.counter == sizes().counters && record.block < sizes().blocks, "the numbers of an early exit");
  early_exits_.push_back(record);
  meanings_.push_back(protocol::CounterMeaning::of(record.weight));
}

void SpaceLog::read_process(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::ProcessRecord>();
  Process process{.pid = record.pid, .parent = record.parent};
  process.name = bytes.until_nul();
  process.command = bytes.until_nul();
  const bool is_new =
      totals_.processes.try_emplace(record.id, std::move(process), record.selected != 0, number_).second;
  require_intact(is_new, "the number of a process");
  if (visible_pid_ == 0) visible_pid_ = record.pid;
}

void SpaceLog::read_thread(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::ThreadRecord>();
  require_intact(totals_.processes.contains(record.process), "the process of a thread");
  totals_.threads[{record.process, record.number}].name = bytes.until_nul();
}

void SpaceLog::read_lease(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::LeaseRecord>();
  require_intact(record.bank < protocol::max_banks && totals_.threads.contains({record.process, record.thread}) &&
                     (record.region == no_number || record.region < sizes().regions),
                 "the numbers of a lease");
  std::vector<protocol::LeaseRecord>& leases = leases_by_bank_[record.bank];
  require_intact(leases.empty() || leases.front().phase == record.phase, "the phase of a lease");
  leases.push_back(record);
}

void SpaceLog::read_region(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::RegionRecord>();
  require_intact(record.entries_counter == sizes().counters, "the counter of a region");
  regions_.push_back({std::string(bytes.until_nul()), record.entries_counter});
  meanings_.push_back({0, Event::none});
}

void SpaceLog::read_phase(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::PhaseRecord>();
  ended_phases_[record.phase] = {std::string(bytes.until_nul()), record.discarded != 0, record.chosen != 0};
}

// ---- Looking up ----

SpaceLog::Sizes SpaceLog::sizes() const {
  return {.objects = static_cast<uint32_t>(inherited_.objects + objects_.size()),
          .regions = static_cast<uint32_t>(inherited_.regions + regions_.size()),
          .counters = static_cast<uint32_t>(inherited_.counters + meanings_.size()),
          .blocks = inherited_.blocks + blocks_};
}

const SpaceLog& SpaceLog::origin_of(uint32_t Sizes::* kind, uint32_t number) const {
  require_intact(number < sizes().*kind, "a number that the log has not given out");
  const SpaceLog* log = this;
  while (log->parent_ != nullptr && number < log->inherited_.*kind) log = log->parent_;
  return *log;
}

Index SpaceLog::object(uint32_t number) const {
  const SpaceLog& origin = origin_of(&Sizes::objects, number);
  return origin.objects_[number - origin.inherited_.objects];
}

const SpaceLog::Region& SpaceLog::region(uint32_t number) const {
  const SpaceLog& origin = origin_of(&Sizes::regions, number);
  return origin.regions_[number - origin.inherited_.regions];
}

SpaceLog::FragmentInObject SpaceLog::fragment_with_block(uint32_t block) const {
  const auto first_block = [](const LoggedFragment& fragment) { return fragment.record.first_block; };
  const auto after = std::ranges::upper_bound(origin_of(&Sizes::blocks, block).fragments_, block, {}, first_block);
  const LoggedFragment& fragment = *std::prev(after);
  return {fragment, object(fragment.record.object)};
}

// The probe at a function's first instruction is its fragment's first.
ObjectAddress SpaceLog::function_start(uint32_t counter) const {
  const std::vector<LoggedFragment>& fragments = origin_of(&Sizes::counters, counter).fragments_;
  const auto first_counter = [](const LoggedFragment& fragment) { return fragment.record.first_counter; };
  const auto after = std::ranges::upper_bound(fragments, counter, {}, first_counter);
  require_intact(after != fragments.begin() && !std::prev(after)->probes.empty(), "the function of a call path");
  const LoggedFragment& fragment = *std::prev(after);
  return {object(fragment.record.object), fragment.record.base + fragment.probes.front().offset};
}

void SpaceLog::add_steps(protocol::Totals& totals, uint32_t counter, int64_t steps) const {
  if (counter < protocol::system_call_counters) {
    totals[index("Sys"_event)] += steps;
    return;
  }
  const SpaceLog& log = origin_of(&Sizes::counters, counter);
  log.meanings_[counter - log.inherited_.counters].add_to(totals, steps);
}

std::optional<uint32_t> SpaceLog::region_entered_by(uint32_t counter) const {
  if (counter < protocol::system_call_counters) return std::nullopt;
  const SpaceLog& log = origin_of(&Sizes::counters, counter);
  const auto found = std::ranges::lower_bound(log.regions_, counter, {}, &Region::entries_counter);
  if (found == log.regions_.end() || found->entries_counter != counter) return std::nullopt;
  return log.inherited_.regions + static_cast<uint32_t>(found - log.regions_.begin());
}

}  // namespace whittle::launcher
