#include "valgrind/parts.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace whittle::valgrind {
namespace {

TEST(ValgrindParts, EachStretchGoesToTheNextRequestOfItsThread) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    ProgramRun program{.threads = 3, .ended_by_exec = seed % 4 == 0};
    for (uint32_t phase = 0; phase < 8; ++phase) {
      for (uint32_t thread = 1; thread <= program.threads; ++thread) {
        if (random() % 2 == 0) program.stretches.push_back({phase, thread});
      }
      const auto thread = static_cast<uint32_t>(1 + (random() % program.threads));
      if (phase < 7) program.phase_ends.push_back({phase, thread, random() % 3 == 0, std::to_string(phase)});
    }

    const std::vector<Part> parts = parts_of(program, true);
    for (const Stretch& stretch : program.stretches) {
      const auto end = std::ranges::find_if(program.phase_ends, [&](const PhaseEnd& each) {
        return each.phase >= stretch.phase && each.thread == stretch.thread;
      });
      std::string expected = program.ended_by_exec ? "" : "Program termination";
      if (end != program.phase_ends.end()) expected = end->zeroes ? "" : "Client Request: " + end->label;
      std::string triggers;
      for (const Part& part : parts) {
        if (std::ranges::count(part.stretches, &stretch) == 0) continue;
        triggers += part.trigger;
        EXPECT_EQ(part.thread, stretch.thread) << seed;
      }
      EXPECT_EQ(triggers, expected) << seed;
    }
  }
}

}  // namespace
}  // namespace whittle::valgrind
