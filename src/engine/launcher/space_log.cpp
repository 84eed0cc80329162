#include "engine/launcher/space_log.h"

#include <algorithm>

#include "engine/launcher/damage.h"
#include "engine/launcher/file_versions.h"

namespace whittle::launcher {

using protocol::no_number;
using protocol::RecordType;

SpaceLog::SpaceLog(const SharedArena& arena, uint32_t number, RunTotals& totals)
    : reader_(arena, number), number_(number), totals_(totals), generations_(1) {
  legacies_ = {legacy()};
}

// ---- Looking up ----

SpaceLog::Sizes SpaceLog::sizes() const {
  return {.objects = static_cast<uint32_t>(inherited_.objects + objects_.size()),
          .places = static_cast<uint32_t>(inherited_.places + places_.size()),
          .regions = static_cast<uint32_t>(inherited_.regions + regions_.size())};
}

SpaceLog::Legacy SpaceLog::legacy() const {
  return {reader_.position(), sizes(), &generations_.back(), generations_.back().sizes()};
}

template <typename Thing>
const Thing& SpaceLog::look_up(std::vector<Thing> SpaceLog::* things, uint32_t Sizes::* kind, uint32_t number) const {
  require_intact(number >= Sizes().*kind && number < sizes().*kind, "a number that the log has not given out");
  const SpaceLog* origin = this;
  while (origin->parent_ != nullptr && number < origin->inherited_.*kind) origin = origin->parent_;
  return (origin->*things)[number - origin->inherited_.*kind];
}

Index SpaceLog::object(uint32_t number) const { return look_up(&SpaceLog::objects_, &Sizes::objects, number); }

ObjectAddress SpaceLog::place(uint32_t number) const { return look_up(&SpaceLog::places_, &Sizes::places, number); }

// ---- Reading ----

void SpaceLog::continue_from(SpaceLog& parent, uint64_t parents_bytes) {
  parent.read_to(parents_bytes);
  const auto fork = std::ranges::lower_bound(parent.legacies_, parents_bytes, {}, &Legacy::log_bytes);
  require_intact(fork != parent.legacies_.end() && fork->log_bytes == parents_bytes, "the place of a fork");
  parent_ = &parent;
  inherited_ = fork->sizes;
  generations_.front().continue_from(*fork->generation, fork->generation_sizes);
  legacies_ = {legacy()};
}

void SpaceLog::read_to(uint64_t end) {
  while (const std::optional<LogReader::RawRecord> record = reader_.next(end)) {
    read_record(record->type, record->bytes);
    legacies_.push_back(legacy());
  }
}

void SpaceLog::forget(const Generation& generation) {
  std::erase_if(legacies_, [&](const Legacy& legacy) { return legacy.generation == &generation; });
  generations_.remove_if([&](const Generation& each) { return &each == &generation; });
}

void SpaceLog::read_record(RecordType type, ByteReader bytes) {
  switch (type) {
    case RecordType::padding:
      return;
    case RecordType::object:
      return read_object(bytes);
    case RecordType::place:
      return read_place(bytes);
    case RecordType::code_name:
      return read_code_name(bytes);
    case RecordType::fragment:
      return read_fragment(bytes);
    case RecordType::piece:
      return read_piece(bytes);
    case RecordType::arrival:
      return totals_.shelves.note_arrival(bytes.fixed<protocol::ArrivalRecord>());
    case RecordType::early_exit:
      return generations_.back().add(bytes.fixed<protocol::EarlyExitRecord>());
    case RecordType::clearing:
      generations_.emplace_back();
      return;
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
    case RecordType::call_root:
    case RecordType::call_costs:
    case RecordType::native_exec:
      if (totals_.stretches) return totals_.stretches->read_record(number_, type, bytes);
      break;
    case RecordType::benchmark:
      return read_benchmark(bytes);
  }
  throw MalformedBytes("the type of a record");
}

void SpaceLog::read_object(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::ObjectRecord>();
  require_intact(record.kind <= ObjectKind::generated, "the kind of an object");
  objects_.push_back(totals_.object(path_for_naming(bytes.until_nul(), record.file_bytes), record.kind, number_));
}

void SpaceLog::read_place(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::PlaceRecord>();
  places_.push_back({object(record.object), record.address});
}

void SpaceLog::read_code_name(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::CodeNameRecord>();
  require_intact(record.size <= UINT64_MAX - value(record.address), "the size of generated code");
  totals_.add_code_name({object(record.object), record.address, record.size, std::string(bytes.until_nul())}, number_);
}

void SpaceLog::read_fragment(ByteReader bytes) {
  const LoggedFragment fragment(bytes, totals_.settings);
  std::vector<Index> objects_of_parts;
  for (const protocol::FragmentPart& part : fragment.parts) objects_of_parts.push_back(object(part.object));
  generations_.back().add({fragment, object(fragment.record.object)}, std::move(objects_of_parts), reader_.copy());
}

void SpaceLog::read_piece(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::PieceRecord>();
  generations_.back().add(Generation::TakenPiece{&totals_.shelves.piece_at(record.page), object(record.object),
                                                 record.mapping, record.first_block, record.first_counter});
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
  require_intact(totals_.threads.contains({record.process, record.thread}), "the thread of a lease");
  const bool is_in_region = record.region != no_number;
  generations_.back().add({record, is_in_region ? look_up(&SpaceLog::regions_, &Sizes::regions, record.region) : ""});
}

void SpaceLog::read_region(ByteReader bytes) {
  bytes.fixed<protocol::RegionRecord>();
  regions_.emplace_back(bytes.until_nul());
}

void SpaceLog::read_phase(ByteReader bytes) {
  const auto record = bytes.fixed<protocol::PhaseRecord>();
  require_intact(record.iterations >= 0 && record.iterations < Count{1} << 48, "the iterations of a benchmark");
  if (totals_.stretches) {
    totals_.stretches->add(record, std::string(bytes.until_nul()));
    ended_phases_[record.phase] = {};
    return;
  }
  ended_phases_[record.phase] = {std::string(bytes.until_nul()), record.discarded != 0, record.chosen != 0,
                                 record.iterations, record.started_in};
  if (record.discarded != 0 && totals_.settings.follows_timer()) totals_.cases.note_discarded(record.phase);
}

void SpaceLog::read_benchmark(ByteReader bytes) {
  bytes.fixed<protocol::BenchmarkRecord>();
  BenchmarkFate& benchmark = totals_.benchmarks[std::string(bytes.until_nul())];
  if (const std::string_view reason = bytes.until_nul(); reason.empty()) {
    ++benchmark.times_begun;
  } else {
    benchmark.reason_to_skip = reason;
  }
}

}  // namespace whittle::launcher
