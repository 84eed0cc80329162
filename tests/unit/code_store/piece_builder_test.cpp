// A field that the translator forgets to note would keep the address that it had when the piece was made. So the same
// code is made into a piece with everything in two different places, and the two must not differ in any byte.

#include "engine/store/piece_builder.h"

#include <gmock/gmock.h>
#include <link.h>

#include <random>

namespace whittle::engine {
namespace {

using protocol::FunctionStart;
using Section = PieceHeader::Section;

/// Real code of every kind, and with random entrances much that no compiler wrote.
std::span<const uint8_t> code_of_libc() {
  std::span<const uint8_t> code;
  const auto look_at = [](dl_phdr_info* object, size_t /*size*/, void* result) {
    if (!std::string_view(object->dlpi_name).ends_with("/libc.so.6")) return 0;
    for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      *static_cast<std::span<const uint8_t>*>(result) = {
          reinterpret_cast<const uint8_t*>(object->dlpi_addr + segment.p_vaddr), segment.p_filesz};
    }
    return 1;
  };
  dl_iterate_phdr(look_at, &code);
  return code;
}

Placement elsewhere(Address program) {
  Placement placement = drawing_board(program);
  placement.hot_code = CacheAddress{0x3123'4540};
  placement.cold_code = CacheAddress{0x2765'43c0};
  placement.first_counter = 70'008;  // Its low bits only choose among partial totals, of which any will do.
  Glue& glue = placement.glue;
  int64_t distance = 0x1000;
  for (CacheAddress* each : {&glue.enter_runtime, &glue.code_changed, &glue.stack_switched, glue.missed_landing.data(),
                             &glue.missed_landing[1], &glue.missed_landing[2], &glue.missed_data, &glue.missed_code,
                             &glue.call_event, &glue.vector_state_masks, &glue.landing_tables, &glue.near_counters}) {
    *each = *each + (distance += 0x1008);
  }
  return placement;
}

struct Built {
  std::string bytes;

  [[nodiscard]] PieceHeader header() const { return ByteReader(bytes).fixed<PieceHeader>(); }
  [[nodiscard]] std::string_view section(Section which) const {
    return std::string_view(bytes).substr(header().starts[which], header().sizes[which]);
  }
};

Built build(const Flavour& flavour, const Placement& placement, unsigned seed) {
  const std::span<const uint8_t> code = code_of_libc();
  std::mt19937 random(seed);
  Lessons lessons;
  std::vector<Hook> hooks;
  for (auto offset = static_cast<uint32_t>(random() % 999); offset < code.size();
       offset += 16 * (1 + (random() % 80))) {
    lessons.add({offset, static_cast<uint32_t>(offset + (random() % 500))});
    lessons.add(offset, static_cast<Arrival>(random() % 5));
    constexpr std::array<uint8_t, 4> roles = {FunctionStart::function, FunctionStart::heap, FunctionStart::string,
                                              FunctionStart::region};
    if (flavour.has_hooks && random() % 2 == 0)
      hooks.push_back({placement.program + offset, roles[random() % roles.size()]});
  }
  lessons.settle();
  Built built;
  build_piece({flavour, placement, code, hooks, lessons}, [&](std::string_view part) { built.bytes += part; });
  return built;
}

void expect_no_trace_of_placement(const Flavour& flavour, unsigned seed) {
  // Random bytes name addresses up to 2 GB away. The two places are close, so that the same ones are near.
  constexpr Address program{0x1000'0000};
  const Built first = build(flavour, drawing_board(program), seed);
  const Built second = build(flavour, elsewhere(program + (flavour.is_tied_to_address() ? 0 : 0x1000)), seed);
  EXPECT_GT(first.header().instructions, 20'000);
  EXPECT_EQ(first.section(Section::unforeseen_edges).size() > 1000, flavour.uses(Optimisation::linking));
  for (const Section which : {Section::hot_code, Section::cold_code, Section::hot_relocations,
                              Section::cold_relocations, Section::place_fields, Section::landings,
                              Section::block_entries, Section::marks, Section::unforeseen_edges, Section::fragments}) {
    const auto [one, other] = std::ranges::mismatch(first.section(which), second.section(which));
    EXPECT_TRUE(first.section(which) == second.section(which))
        << "section " << int{which} << " differs at " << one - first.section(which).begin();
  }
}

TEST(Piece, HasNoTraceOfWhereItWasMade) {
  protocol::Settings unlinked;
  unlinked.disabled_optimisations =
      1U << static_cast<unsigned>(Optimisation::linking) | 1U << static_cast<unsigned>(Optimisation::return_prediction);
  protocol::Settings region;
  region.regions = {'f'};
  const std::vector<protocol::Settings> choices = {
      {},
      unlinked,
      region,
      {.calls = true},
      {.calls = true, .heap = true, .string_work = true, .branch_sim = true},
      {.calls = true, .cache_sim = true, .branch_sim = true}};
  unsigned seed = 0;
  for (const protocol::Settings& settings : choices) {
    for (const bool is_threaded : {false, true}) {
      SCOPED_TRACE(++seed);
      Flavour flavour(settings);
      flavour.has_near_counters = !is_threaded;
      flavour.ticks = is_threaded;
      flavour.keeps_running_total |= is_threaded;
      expect_no_trace_of_placement(flavour, seed);
    }
  }
}

}  // namespace
}  // namespace whittle::engine
