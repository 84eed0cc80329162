// Every strategy against the real PostgreSQL, in all 8192 bytes. Hosted by the server (see server.h) and started by
// test_postgres.py as `postgres MAJOR FOLDER_OF_REAL_PAGES`.
#include <gtest/gtest.h>

#include <algorithm>

#include "same_bytes.h"
#include "server.h"

namespace pagepack::harness {
namespace {

int major;
std::filesystem::path real_pages;

// Of the deletes that keep numbers, 9.5 has only the bulk one and later versions only the single one.
Call call_for_this_server(Random& random, const Page& page, Kind kind) {
  if (kind != Kind::brin) return random_call(random, page, kind);
  if (major == 9) return {Operation::delete_no_compact, random_call(random, page, kind).items};
  return {Operation::tuple_delete_no_compact, pick_victims(random, page, 1)};
}

bool has_nothing_to_delete(const Page& page, Kind kind) {
  return kind == Kind::brin && major > 9 && std::none_of(page.pointers, page.pointers + item_count(page), has_tuple);
}

testing::AssertionResult all_match_server(const Page& input, const Call& call) {
  Page expected = input;
  perform_in_server(call, &expected);
  for (const Strategy& strategy : strategies()) {
    if (!strategy.serves(major)) continue;
    Page page = input;
    const int result = perform(strategy, call, &page, major);
    if (result != PAGEPACK_OK) return testing::AssertionFailure() << strategy.name << ": " << pagepack_describe(result);
    if (auto same = same_bytes(page, expected); !same) {
      return same << " after operation " << static_cast<int>(call.operation) << " by " << strategy.name;
    }
  }
  return testing::AssertionSuccess();
}

TEST(Server, HasTheFunctionsOfItsVersion) {
  for (const auto operation : {Operation::repair, Operation::multi_delete, Operation::tuple_delete}) {
    EXPECT_TRUE(server_has(operation));
  }
  EXPECT_EQ(server_has(Operation::delete_no_compact), major == 9);
  EXPECT_EQ(server_has(Operation::tuple_delete_no_compact), major > 9);
}

class Oracle : public testing::TestWithParam<Kind> {};

TEST_P(Oracle, RandomPages) {
  const int pages = GetParam() == Kind::brin ? 20'000 : 100'000;
  for (int seed = 0; seed < pages; ++seed) {
    Random random(seed);
    const Page page = random_page(random, GetParam(), major == 9 && GetParam() == Kind::index);
    if (has_nothing_to_delete(page, GetParam())) continue;
    ASSERT_TRUE(all_match_server(page, call_for_this_server(random, page, GetParam()))) << "seed " << seed;
  }
}

TEST_P(Oracle, RealPages) {
  Random random(1);
  for (const Page& page : read_pages(real_pages / (kind_name(GetParam()) + ".pages"))) {
    for (int calls = GetParam() == Kind::heap ? 1 : 20; calls > 0; --calls) {
      ASSERT_TRUE(all_match_server(page, call_for_this_server(random, page, GetParam())));
    }
  }
}

// So we refuse whatever PostgreSQL refuses: if it objected to one of these pages, it would end the process.
TEST_P(Oracle, AcceptsEveryMutatedPageThatWeAccept) {
  int accepted = 0;
  for (int seed = 0; seed < 20'000; ++seed) {
    Random random(seed);
    Page page = random_page(random, GetParam(), random.one_in(2));
    if (has_nothing_to_delete(page, GetParam())) continue;
    const Call call = call_for_this_server(random, page, GetParam());
    mutate(random, page);
    Page trial = page;
    if (perform(strategies().back(), call, &trial, major) != PAGEPACK_OK) continue;
    ++accepted;
    ASSERT_TRUE(all_match_server(page, call)) << "seed " << seed;
  }
  EXPECT_GT(accepted, 1000);
}

INSTANTIATE_TEST_SUITE_P(, Oracle, testing::Values(Kind::heap, Kind::index, Kind::brin),
                         [](const auto& test) { return kind_name(test.param); });

}  // namespace
}  // namespace pagepack::harness

int hosted_main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 3) return 2;
  pagepack::harness::major = std::stoi(argv[1]);
  pagepack::harness::real_pages = argv[2];
  return RUN_ALL_TESTS();
}
