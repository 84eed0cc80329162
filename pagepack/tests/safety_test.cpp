// Built, with the library, under AddressSanitizer and UBSan.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <optional>

#include "call.h"
#include "same_bytes.h"

namespace pagepack::harness {
namespace {

// A page between inaccessible ones, which catch the vector accesses that the sanitizer does not see.
Page& fenced_page() {
  static Page* const page = [] {
    constexpr size_t fence = 1 << 16;
    auto* start = static_cast<char*>(mmap(nullptr, 2 * fence + page_size, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0));
    EXPECT_EQ(mprotect(start + fence, page_size, PROT_READ | PROT_WRITE), 0);
    return reinterpret_cast<Page*>(start + fence);
  }();
  return *page;
}

// The result that every strategy gives. They must agree on the bytes too, and a refusal must change none.
int agreed_result(const Page& input, const Call& call, int major) {
  std::optional<int> agreed;
  Page expected = input;
  for (const Strategy& strategy : strategies()) {
    if (!strategy.serves(major)) continue;
    Page& page = fenced_page() = input;
    const int result = perform(strategy, call, &page, major);
    if (!agreed) {
      agreed = result;
      if (result == PAGEPACK_OK) expected = page;
    }
    EXPECT_EQ(result, agreed) << strategy.name;
    EXPECT_TRUE(same_bytes(page, expected)) << strategy.name;
  }
  return agreed.value();
}

TEST(Strategies, AgreeOnSoundPages) {
  for (int seed = 0; seed < 12'000 && !HasFailure(); ++seed) {
    Random random(seed);
    const auto kind = static_cast<Kind>(seed % 3);
    const Page page = random_page(random, kind);
    EXPECT_EQ(agreed_result(page, random_call(random, page, kind), random.between(12, 15)), PAGEPACK_OK) << seed;
  }
}

TEST(Strategies, AgreeOnMutatedPagesAndStayWithinThem) {
  std::map<int, int> results;
  for (int seed = 0; seed < 60'000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto kind = static_cast<Kind>(seed % 3);
    Page page = random_page(random, kind);
    const Call call = random_call(random, page, kind);
    mutate(random, page);
    ++results[agreed_result(page, call, random.between(12, 15))];
  }
  for (const int result : {PAGEPACK_OK, PAGEPACK_BAD_ITEM_NUMBERS, PAGEPACK_BAD_HEADER, PAGEPACK_TOO_MANY_ITEMS,
                           PAGEPACK_BAD_LINE_POINTER, PAGEPACK_BAD_LENGTHS, PAGEPACK_OVERLAP}) {
    EXPECT_GT(results[result], 0) << pagepack_describe(result);
  }
}

TEST(Strategies, GiveTheSameBytesAtEveryAlignment) {
  for (int seed = 0; seed < 800; ++seed) {
    Random random(seed);
    const Page input = random_page(random, Kind::heap);
    Page expected = input;
    ASSERT_EQ(find_strategy("scratch-buffer")->repair_fragmentation(&expected, 15), PAGEPACK_OK);
    for (const Strategy& strategy : strategies()) {
      if (!strategy.serves(15)) continue;
      alignas(64) std::byte memory[page_size + 64];
      Page* page = new (memory + seed % 8 * alignment) Page(input);
      ASSERT_EQ(strategy.repair_fragmentation(page, 15), PAGEPACK_OK);
      ASSERT_TRUE(same_bytes(*page, expected)) << strategy.name << ", seed " << seed;
    }
  }
}

TEST(Strategies, RefuseVersionsWhoseLayoutTheyCannotGive) {
  Random random(1);
  Page page = random_page(random, Kind::heap);
  EXPECT_EQ(find_strategy("radix-sort")->repair_fragmentation(&page, 14), PAGEPACK_BAD_VERSION);
  EXPECT_EQ(find_strategy("scratch-buffer")->repair_fragmentation(&page, 13), PAGEPACK_BAD_VERSION);
  EXPECT_EQ(find_strategy("bogosort"), nullptr);
}

// Ten tuples of 64 bytes, in order, below a 16-byte special space.
class Refusal : public testing::Test {
 protected:
  Refusal() {
    page.special = 8176;
    fill(10, 64);
  }

  void fill(int items, int size) {
    set_item_count(page, items);
    for (int i = 0; i < items; ++i) point(i + 1, page.special - (i + 1) * size, size);
    page.upper = page.special - items * size;
  }
  void point(int item, int offset, int length) { page.pointers[item - 1] = offset | 1 << 15 | length << length_shift; }

  void expect_from(const Call& call, int result) {
    for (const int major : {9, 13, 14, 15}) {
      EXPECT_EQ(agreed_result(page, call, major), result) << static_cast<int>(call.operation) << " in " << major;
    }
  }
  void expect_from_all(int result) {
    for (const Call& call : {Call{Operation::repair, {}}, Call{Operation::multi_delete, {2, 7, 8}},
                             Call{Operation::multi_delete, {2, 7}}, Call{Operation::delete_no_compact, {2}},
                             Call{Operation::tuple_delete, {2}}, Call{Operation::tuple_delete_no_compact, {2}}}) {
      expect_from(call, result);
    }
  }

  Page page{};
};

TEST_F(Refusal, NoneOfASoundPage) { expect_from_all(PAGEPACK_OK); }

TEST_F(Refusal, Headers) {
  const int headers[][3] = {{0, 0, 0},        {20, 7536, 8176}, {7540, 7536, 8176}, {64, 8184, 8176},
                            {64, 7536, 8200}, {64, 7536, 8180}, {66, 7536, 8176},   {64, 7532, 8176}};
  for (const auto& [lower, upper, special] : headers) {
    page.lower = lower;
    page.upper = upper;
    page.special = special;
    expect_from_all(PAGEPACK_BAD_HEADER);
  }
}

TEST_F(Refusal, TuplesOutOfPlace) {
  for (const int offset : {0, page.upper - 8, page.upper + 4, page.special - 56, page.special + 0, 32760}) {
    point(5, offset, 64);
    expect_from_all(PAGEPACK_BAD_LINE_POINTER);
  }
}

TEST_F(Refusal, OneItemTooMany) {
  page.special = 8184;
  const std::pair<Call, int> limits[] = {{{Operation::repair, {}}, 291},
                                         {{Operation::multi_delete, {1, 2, 3}}, 408},
                                         {{Operation::tuple_delete, {1}}, 408}};
  for (const auto& [call, limit] : limits) {
    fill(limit, 8);
    expect_from(call, PAGEPACK_OK);
    set_item_count(page, limit + 1);
    page.upper = std::max(page.upper, static_cast<uint16_t>(padded(page.lower)));
    expect_from(call, PAGEPACK_TOO_MANY_ITEMS);
  }
}

TEST_F(Refusal, NotOfABrinPageThatIsMostlyUnusedPointers) {
  for (const int items : {681, 809, 2000, 2032}) {
    std::ranges::fill(page.pointers, 0);
    fill(3, 8);
    std::swap(page.pointers[1], page.pointers[items - 1]);
    set_item_count(page, items);
    for (const int victim : {1, items}) {
      expect_from({Operation::delete_no_compact, {static_cast<uint16_t>(victim)}}, PAGEPACK_OK);
      expect_from({Operation::tuple_delete_no_compact, {static_cast<uint16_t>(victim)}}, PAGEPACK_OK);
    }
  }
}

TEST_F(Refusal, ABrinPageFullOfPointersToOneTuple) {
  page.special = page_size;
  fill(1, 8);
  set_item_count(page, 2040);
  std::fill_n(page.pointers, 2040, page.pointers[0]);
  expect_from({Operation::delete_no_compact, {1}}, PAGEPACK_BAD_LENGTHS);
  expect_from({Operation::tuple_delete_no_compact, {1}}, PAGEPACK_BAD_LENGTHS);
}

TEST_F(Refusal, LengthsBeyondThePage) {
  fill(10, 800);
  for (int item = 1; item <= 10; ++item) point(item, page.upper, 8000);
  expect_from_all(PAGEPACK_BAD_LENGTHS);
}

TEST_F(Refusal, Overlap) {
  page.upper -= 512;
  point(3, offset_of(page.pointers[2]), 3 * 64);  // Over items 2 and 1.
  expect_from_all(PAGEPACK_OVERLAP);
}

TEST_F(Refusal, ItemNumbers) {
  for (const auto& items : std::vector<std::vector<uint16_t>>{{0}, {11}, {3, 2}, {2, 2}, {1, 3, 2}, {1, 2, 65535}}) {
    expect_from({Operation::multi_delete, items}, PAGEPACK_BAD_ITEM_NUMBERS);
    expect_from({Operation::delete_no_compact, items}, PAGEPACK_BAD_ITEM_NUMBERS);
  }
  expect_from({Operation::tuple_delete_no_compact, {11}}, PAGEPACK_BAD_ITEM_NUMBERS);
}

TEST_F(Refusal, UnusedPointerOnAnIndexThatRenumbers) {
  page.pointers[4] = 0;
  expect_from({Operation::multi_delete, {1, 2, 3}}, PAGEPACK_BAD_LINE_POINTER);
  expect_from({Operation::tuple_delete, {1}}, PAGEPACK_BAD_LINE_POINTER);
  expect_from({Operation::tuple_delete_no_compact, {5}}, PAGEPACK_BAD_LINE_POINTER);
  expect_from({Operation::tuple_delete_no_compact, {1}}, PAGEPACK_OK);
}

TEST_F(Refusal, UnpaddedVictimInVersion9) {
  point(2, offset_of(page.pointers[1]), 60);
  EXPECT_EQ(agreed_result(page, {Operation::tuple_delete, {2}}, 9), PAGEPACK_BAD_LINE_POINTER);
  EXPECT_EQ(agreed_result(page, {Operation::tuple_delete, {2}}, 13), PAGEPACK_OK);
}

}  // namespace
}  // namespace pagepack::harness
