#include <gtest/gtest.h>

#include <random>

#include "engine/flow/flow_solver.h"
#include "unit/translate/translating.h"

namespace whittle::engine {
namespace {

using protocol::BlockRecord;
using x86::Mem;
using enum x86::Reg;

struct RandomCode {
  std::vector<uint8_t> bytes;
  std::vector<Address> labels;
};

/// Only conditional branches lead backwards, so every walk ends.
RandomCode random_code(std::mt19937& random) {
  RandomCode code{std::vector<uint8_t>(8192)};
  const auto start = static_cast<CacheAddress>(Translating::program_start);
  x86::Assembler emit(code.bytes.data(), start);
  const size_t count = 2 + (random() % 40);
  std::vector<std::pair<CacheAddress, size_t>> branches;
  for (size_t label = 0; label < count; ++label) {
    code.labels.push_back(Address{value(emit.here())});
    for (unsigned left = random() % 5; left > 0; --left) {
      // Between them these leave each way of counting as the cheapest somewhere.
      const unsigned choice = random() % 6;
      if (choice == 0) emit.cmp(rax, 1);
      if (choice == 1) emit.inc(rdx);
      if (choice == 2) emit.mov(r12, rax);
      if (choice == 3) emit.mov(Mem{rbx}, rax);
      if (choice == 4) emit.lea(rax, {rax, 1});
      if (choice == 5) emit.push(Mem{rsp, 8});
    }
    const unsigned ending = label + 1 == count ? 0 : random() % 10;
    if (ending == 0) emit.ret();
    if (ending == 1) emit.jmp(Mem{rax});
    if (ending == 2) branches.emplace_back(emit.call(start), random() % count);
    if (ending == 3) branches.emplace_back(emit.jump(x86::always, start), label + 1 + (random() % (count - label - 1)));
    if (ending >= 5) branches.emplace_back(emit.jump(random() % 16, start), random() % count);
  }
  for (const auto& [end, label] : branches) emit.aim(end, static_cast<CacheAddress>(code.labels[label]));
  code.bytes.resize(emit.here() - start);
  return code;
}

/// Translates from random labels, so that later fragments lead into the middle of earlier ones. Hermetic settings
/// stand for a run that has started a running total.
template <typename Visitor>
void translate_in_pieces(std::mt19937& random, const protocol::Settings& settings, Visitor visit) {
  const RandomCode code = random_code(random);
  Translating translating(code.bytes, settings);
  if (settings.hermetic) translating.start_running_total();
  for (int piece = 0; piece < 6; ++piece) {
    const Address address = code.labels[random() % code.labels.size()];
    const EntryPoint* known = translating.index().find(address, EntryPoint::Kind::block);
    if (known != nullptr && known->open) continue;
    visit(translating.translate(address, static_cast<Arrival>(random() % 5)), translating.translator());
  }
}

TEST(RandomCode, TheCountersOfAWalkGiveBackItsBlocksAndItsLength) {
  int joins = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    struct Piece {
      uint32_t first_block, blocks, first_counter;
    };
    std::vector<Piece> pieces;
    std::vector<BlockRecord> blocks;
    std::vector<uint32_t> first_counters;
    std::vector<CounterMeaning> meanings;
    const protocol::Settings settings{.cache_sim = seed % 3 == 0};
    translate_in_pieces(random, settings, [&](const Translation& translation, const Translator& /*translator*/) {
      auto counter = static_cast<uint32_t>(meanings.size());
      pieces.push_back(
          {static_cast<uint32_t>(blocks.size()), static_cast<uint32_t>(translation.blocks.size()), counter});
      for (const BlockRecord& block : translation.blocks) {
        joins += block.taken < pieces.back().first_block ? 1 : 0;
        blocks.push_back(block);
        first_counters.push_back(counter);
        counter += std::popcount<unsigned>(block.flags & (BlockRecord::counts_block | BlockRecord::counts_fall));
      }
      meanings.insert(meanings.end(), translation.counters.begin(), translation.counters.end());
    });

    std::vector<int64_t> passages(blocks.size());
    std::vector<int64_t> counters(meanings.size());
    int64_t executed = 0;
    for (int walk = 0; walk < 200; ++walk) {
      uint32_t at = random() % blocks.size();
      if ((blocks[at].flags & BlockRecord::open) == 0) continue;
      while (at != protocol::outside) {
        const BlockRecord& block = blocks[at];
        const bool is_taken =
            block.fall == protocol::no_edge || (block.taken != protocol::no_edge && random() % 3 == 0);
        ++passages[at];
        executed += block.instructions;
        uint32_t counter = first_counters[at];
        if ((block.flags & BlockRecord::counts_block) != 0) ++counters[counter++];
        if ((block.flags & BlockRecord::counts_fall) != 0 && !is_taken) ++counters[counter];
        at = is_taken ? block.taken : block.fall;
      }
    }

    protocol::Totals totals{};
    for (size_t counter = 0; counter < counters.size(); ++counter) meanings[counter].add_to(totals, counters[counter]);
    EXPECT_EQ(totals[index("Ir"_event)], executed);

    flow::FlowSolver solver;
    std::vector<flow::FlowSolver::ExtraFlow> extra(blocks.size());
    std::vector<int64_t> solved(blocks.size());
    std::ranges::reverse(pieces);
    for (const Piece& piece : pieces) {
      std::ranges::copy(solver.solve(std::span(blocks).subspan(piece.first_block, piece.blocks), piece.first_block,
                                     std::span(counters).subspan(piece.first_counter), extra),
                        solved.begin() + piece.first_block);
    }
    EXPECT_EQ(solved, passages);
  }
  EXPECT_GT(joins, 100);
}

TEST(RandomCode, NoBlockIsLongerThanItsBound) {
  int bounded = 0;
  int exact = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const protocol::Settings settings{.hermetic = seed % 3 == 0};
    translate_in_pieces(random, settings, [&](const Translation& /*translation*/, const Translator& translator) {
      const std::vector<Block>& blocks = translator.fragment().blocks;
      const JumpPlan plan(translator.fragment());
      for (size_t index = 0; index < blocks.size(); ++index) {
        const int64_t size =
            (index + 1 < blocks.size() ? blocks[index + 1].code : translator.code_end()) - blocks[index].code;
        const std::optional<uint32_t> bound = plan.size_bound(blocks[index]);
        if (!bound) continue;
        EXPECT_LE(size, *bound) << seed << ' ' << index;
        ++bounded;
        exact += size == *bound ? 1 : 0;
      }
    });
  }
  EXPECT_GT(bounded, 3000);
  EXPECT_GT(exact, bounded / 5);
}

TEST(RandomCode, MarksAreInOrderAndEveryBlockStartsAtOneWhereASignalCanBeTaken) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const protocol::Settings settings{.calls = seed % 2 == 0, .cache_sim = seed % 3 == 0, .branch_sim = seed % 5 == 0};
    translate_in_pieces(random, settings, [&](const Translation& translation, const Translator& translator) {
      EXPECT_TRUE(std::ranges::is_sorted(translation.marks, {}, &Mark::code)) << seed;
      for (const Block& block : translator.fragment().blocks) {
        const auto is_its_start = [&](const Mark& mark) {
          return mark.code == block.code && mark.offset == block.offset && mark.has(Mark::stoppable);
        };
        EXPECT_TRUE(std::ranges::any_of(translation.marks, is_its_start)) << seed;
      }
    });
  }
}

}  // namespace
}  // namespace whittle::engine
