#pragma once

// What the runtimes would leave in the arena after a small run, written out by hand.

#include <string>
#include <vector>

#include "base/bytes.h"
#include "engine/launcher/harvester.h"

namespace whittle::launcher {

struct ArenaPiece {
  uint64_t offset;
  std::string bytes;
};

class SpaceWriter {
 public:
  template <typename Record, typename... Tails>
  void append(Record record, const Tails&... tails) {
    std::string bytes(sizeof record, '\0');
    (bytes.append(reinterpret_cast<const char*>(std::data(tails)), std::span(tails).size_bytes()), ...);
    bytes.resize((bytes.size() + 7) / 8 * 8);
    record.type = Record::tag;
    record.bytes = static_cast<uint32_t>(bytes.size());
    std::memcpy(bytes.data(), &record, sizeof record);
    log_ += bytes;
  }
  [[nodiscard]] uint64_t log_bytes() const { return log_.size(); }

  /// The system calls' counters come first, and only `exit` is ever called.
  void add_bank(uint32_t number, int64_t exits, int64_t entries, const std::vector<int64_t>& counters) {
    std::string& bank = banks_.emplace_back(ArenaPiece{protocol::bank_offset(number)}).bytes;
    for (uint32_t call = 0; call < protocol::system_call_counters; ++call) append_fixed(bank, call == 60 ? exits : 0);
    append_fixed(bank, entries);
    for (const int64_t counter : counters) append_fixed(bank, counter);
  }

  void add_call_node(const protocol::CallNode& node, const std::array<int64_t, 3>& costs) {
    append_fixed(nodes_, node);
    append_fixed(nodes_, costs);
    ++node_count_;
  }

  void finish(std::vector<ArenaPiece>& pieces, uint32_t space, uint32_t parent, uint64_t parent_log_bytes) const {
    const protocol::SpaceHeader header{
        .state = protocol::SpaceHeader::finished,
        .pid = -1,
        .parent = parent,
        .parent_log_bytes = parent_log_bytes,
        .log_bytes = log_.size(),
        .call_nodes = node_count_,
        .input_count = 1,
        .inputs = {{{.times = 1, .after = FileAddress{0x1003}, .kind = InputKind::clock, .what = {"rdtsc"}}}}};
    const size_t used = offsetof(protocol::SpaceHeader, inputs) + sizeof(protocol::InputNote);
    const uint64_t start = protocol::space_offset(space);
    pieces.push_back({start, {reinterpret_cast<const char*>(&header), used}});
    pieces.push_back({start + protocol::log_offset, log_});
    pieces.push_back({start + protocol::call_nodes_offset, nodes_});
    pieces.insert(pieces.end(), banks_.begin(), banks_.end());
  }

 private:
  std::string log_;
  std::vector<ArenaPiece> banks_;
  std::string nodes_;
  uint32_t node_count_ = 0;
};

constexpr uint32_t sample_spaces = 2;

inline protocol::Settings sample_settings() { return {.calls = true, .recorded_events = {true, true, true}}; }

// The code is one function, which a second fragment later enters in the middle:
//
//   0x1000  loop: rep stosb; dec edx; jnz loop      block 0
//   0x1006        syscall                           block 1
//   0x2000        jmp 0x1006                        block 2
//
// The parent goes round 10 times, 4 of them in a region, forks, and clears its cache. The child goes round 5 times, and
// a signal stops its sixth round after one instruction. It then runs the jump. Each `rep` has 8 iterations.
inline std::vector<ArenaPiece> sample_arena() {
  using namespace protocol;
  constexpr uint32_t first = fixed_counters;
  std::vector<ArenaPiece> pieces;

  SpaceWriter parent;
  parent.append(ProcessRecord{.id = 0, .parent = no_number, .pid = -1, .selected = 1}, "sh", "sh -c work");
  parent.append(ThreadRecord{.process = 0, .number = 1}, "main");
  parent.append(LeaseRecord{.bank = 0, .process = 0, .thread = 1, .region = no_number, .phase = 0});
  parent.append(ObjectRecord{.kind = ObjectKind::program}, "[sample]");
  parent.append(PlaceRecord{.address = FileAddress{0x1000}});
  parent.append(FragmentRecord{.base = FileAddress{0x1000},
                               .first_counter = first,
                               .counters = 3,
                               .blocks = 2,
                               .probes = 1,
                               .instructions = 4},
                std::to_array<BlockRecord>({{0, 3, 6, BlockRecord::open | BlockRecord::counts_block, 0, 1},
                                            {6, 1, 2, BlockRecord::counts_block, outside, no_edge}}),
                std::to_array<CounterMeaning>({{3, "Ir"_event}, {1, "Ir"_event}, {1, "Rep"_event}}),
                std::to_array<Probe>({{.counters = 1}}), std::to_array<uint8_t>({2, 2, 2, 2}),
                std::to_array<uint8_t>({0xf3, 0xaa, 0xff, 0xca, 0x75, 0xfa, 0x0f, 0x05}));
  parent.append(RegionRecord{}, "inner");
  parent.append(LeaseRecord{.bank = 1, .process = 0, .thread = 1, .region = 0, .phase = 0});
  const uint64_t at_fork = parent.log_bytes();
  parent.append(ObjectRecord{.kind = ObjectKind::library}, "[after the fork]");
  parent.append(ClearingRecord{});
  parent.add_bank(0, 1, 0, {6, 1, 48});
  parent.add_bank(1, 0, 2, {4, 0, 32});
  parent.add_call_node({no_number, no_number, 1, no_number, 0}, {});
  parent.add_call_node({0, 1, no_number, no_number, 1}, {31, 80, 1});
  parent.finish(pieces, 0, no_number, 0);

  SpaceWriter child;
  child.append(ProcessRecord{.id = 1, .parent = 0, .pid = -1, .selected = 1}, "sh", "sh -c work");
  child.append(ThreadRecord{.process = 1, .number = 1}, "main");
  child.append(LeaseRecord{.bank = 2, .process = 1, .thread = 1, .region = no_number, .phase = 1});
  child.append(EarlyExitRecord{.counter = first + 3, .block = 0, .weight = {1}, .offset = 2});
  child.append(ObjectRecord{.kind = ObjectKind::generated}, "[jit]");
  child.append(FragmentRecord{.base = FileAddress{0x2000},
                              .object = 1,
                              .first_block = 2,
                              .first_counter = first + 4,
                              .counters = 1,
                              .blocks = 1,
                              .instructions = 1},
               std::to_array<BlockRecord>({{0, 1, 5, BlockRecord::open | BlockRecord::counts_block, 1, no_edge}}),
               std::to_array<CounterMeaning>({{1, "Ir"_event}}), std::to_array<uint8_t>({5}),
               std::to_array<uint8_t>({0xe9, 0x01, 0xf0, 0xff, 0xff}));
  child.append(PhaseRecord{.phase = 1}, "child's dump");
  child.add_bank(2, 1, 0, {5, 1, 48, 1, 1});
  child.add_call_node({no_number, no_number, 1, no_number, 0}, {});
  child.add_call_node({0, 1, no_number, no_number, 0}, {18, 48, 1});
  child.finish(pieces, 1, 0, at_fork);
  return pieces;
}

/// Puts the pieces into a new arena, and reads them as the launcher does.
inline Profile harvest(const std::vector<ArenaPiece>& pieces, uint32_t spaces = sample_spaces) {
  const SharedArena arena;
  arena.header().spaces = spaces;
  for (const ArenaPiece& piece : pieces) arena.write(piece.offset, std::as_bytes(std::span(piece.bytes)));
  const protocol::Settings settings = sample_settings();
  Harvester harvester(arena, settings);
  harvester.instructions_so_far();
  harvester.harvest_finished();
  EngineRun run;
  harvester.finish(run);
  return std::move(run.profile);
}

/// Gives the sites and calls names, as the symboliser would, so that the profile can be validated.
inline Profile with_names(Profile profile) {
  profile.functions = {{.name = "f"}};
  profile.frames = {{.function = 0}};
  for (Site& site : profile.sites) site.frame = 0;
  for (CallNode& node : profile.call_nodes) node.function = 0;
  return profile;
}

}  // namespace whittle::launcher
