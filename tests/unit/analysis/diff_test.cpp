#include "analysis/diff/diff.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <tuple>

#include "analysis/diff/side_by_side.h"
#include "analysis/pairing/source_lines.h"
#include "analysis/pairing/stable_name.h"
#include "support/random_profile.h"

namespace whittle {
namespace {

constexpr unsigned diff_seeds = 1500;

Count sum_of_deltas(const auto& rows) {
  Count sum = 0;
  for (const auto& row : rows) sum += row.cost.delta();
  return sum;
}

std::vector<uint32_t> new_places(std::string_view before, std::string_view after) {
  const std::vector<uint32_t> places = align_lines(SourceLines(before), SourceLines(after)).new_of_old;
  return {places.begin() + 1, places.end()};
}

Profile profile_of_functions(const std::vector<std::pair<std::string, Count>>& costs) {
  Profile profile{.events = {"Ir"}, .site_costs = CostTable(1)};
  for (const auto& [name, cost] : costs) {
    const auto index = static_cast<Index>(profile.functions.size());
    profile.functions.push_back({name});
    profile.frames.push_back({index});
    profile.sites.push_back({.frame = index});
    profile.site_costs.add_row()[0] = cost;
  }
  return profile;
}

}  // namespace

TEST(DiffProperties, DeltasAddUpToTheTotalAtEveryLevel) {
  for (unsigned seed = 0; seed < diff_seeds; ++seed) {
    RandomProfiles random(seed);
    const Profile before = random.next();
    const Profile after = random.next();
    const size_t event = seed % before.events.size();
    const ProfileDiff diff = diff_profiles(before, after, before.events[event]);
    const Count delta = after.totals()[event] - before.totals()[event];
    ASSERT_EQ(diff.total.delta(), delta) << seed;
    ASSERT_EQ(sum_of_deltas(diff.changed_functions()), delta) << seed;
    ASSERT_EQ(sum_of_deltas(diff.changed_files()), delta) << seed;
    ASSERT_EQ(sum_of_deltas(diff.lines), delta) << seed;
  }
}

TEST(DiffProperties, AProfileDoesNotDifferFromItself) {
  for (unsigned seed = 0; seed < diff_seeds; ++seed) {
    const Profile profile = RandomProfiles(seed).next();
    const ProfileDiff diff = diff_profiles(profile, profile);
    ASSERT_TRUE(diff.changed_functions().empty() && diff.changed_files().empty() && diff.lines.empty()) << seed;
    ASSERT_TRUE(diff.warnings.empty()) << seed;
  }
}

TEST(DiffProperties, SwappingTheSidesNegatesEveryRow) {
  const auto rows = [](const ProfileDiff& diff, bool swapped) {
    std::vector<std::tuple<std::string, uint32_t, uint32_t, Count, Count>> result;
    const auto add = [&](const std::string& name, uint32_t old_line, uint32_t new_line, const Change& cost) {
      result.push_back(swapped ? std::tuple(name, new_line, old_line, cost.after, cost.before)
                               : std::tuple(name, old_line, new_line, cost.before, cost.after));
    };
    for (const FunctionChange& function : diff.functions) {
      add(swapped && !function.old_name.empty() ? function.old_name : function.name, 0, 0, function.cost);
    }
    for (const FileChange& file : diff.files) add("file", 0, 0, file.cost);
    for (const LineChange& line : diff.lines) add("line", line.old_line, line.new_line, line.cost);
    std::ranges::sort(result);
    return result;
  };
  for (unsigned seed = 0; seed < diff_seeds; ++seed) {
    RandomProfiles random(seed);
    const Profile one = random.next();
    const Profile other = random.next();
    ASSERT_EQ(rows(diff_profiles(one, other), false), rows(diff_profiles(other, one), true)) << seed;
  }
}

TEST(DiffProperties, SideBySideHasEveryLineOnce) {
  size_t files_shown = 0;
  for (unsigned seed = 0; seed < diff_seeds / 5; ++seed) {
    RandomProfiles random(seed);
    const Profile before = random.next();
    const Profile after = random.next();
    for (const FileChange& file : diff_profiles(before, after).files) {
      if (!file.alignment) continue;
      ++files_shown;
      std::vector<int> old_seen(SourceLines(before, file.old_file).size() + 1);
      std::vector<int> new_seen(SourceLines(after, file.new_file).size() + 1);
      for (const AlignedLine& line : side_by_side(before, after, file)) {
        ++old_seen[line.old_line];
        ++new_seen[line.new_line];
      }
      ASSERT_EQ(std::count(old_seen.begin() + 1, old_seen.end(), 1), old_seen.size() - 1) << seed;
      ASSERT_EQ(std::count(new_seen.begin() + 1, new_seen.end(), 1), new_seen.size() - 1) << seed;
    }
  }
  EXPECT_GT(files_shown, 100U);
}

TEST(LineAlignment, SwappedFunctionsKeepTheirOwnEndings) {
  EXPECT_EQ(new_places("int a() {\nreturn s;\n}\nint b() {\nreturn s;\n}\n",
                       "int b() {\nreturn s;\n}\nint a() {\nreturn s;\n}\n"),
            (std::vector<uint32_t>{4, 5, 6, 1, 2, 3}));
}

TEST(LineAlignment, IgnoresSpacingAndLineEndings) {
  EXPECT_EQ(new_places("a=1;\nb=2;\n", "\xef\xbb\xbf// new\r\n\ta = 1;\r\n  b = 2;"), (std::vector<uint32_t>{2, 3}));
}

TEST(LineAlignment, FindsRepeatedLinesBetweenRewrittenOnes) {
  EXPECT_EQ(new_places("one\ni++;\ni++;\ntwo\n", "3\n4\ni++;\ni++;\n5\n"), (std::vector<uint32_t>{0, 3, 4, 0}));
}

TEST(LineAlignment, PairsAnEditedLineButNotAReplacedOne) {
  EXPECT_EQ(new_places("top\nsum += values[i];\nclear();\nend\n", "top\nlog(1);\nsum += 2 * values[i];\nend\n"),
            (std::vector<uint32_t>{1, 3, 0, 4}));
}

TEST(StableName, DropsWhatARebuildChanges) {
  for (const auto& [name, expected] :
       std::vector<std::pair<std::string, std::string>>{{"parse.constprop.0.isra.3", "parse"},
                                                        {"parse.part.1.cold", "parse"},
                                                        {"parse(int) [clone .isra.0] [clone .cold]", "parse(int)"},
                                                        {"parse.llvm.1234567890", "parse"},
                                                        {"app::parse::h0123456789abcdef.llvm.42", "app::parse"},
                                                        {"<app[3c1c0f8e5ab2d7e1]::Lexer>::next", "<app::Lexer>::next"},
                                                        {"memcpy@@GLIBC_2.14", "memcpy"},
                                                        {"fib'2", "fib"},
                                                        {"memcpy@plt", "memcpy@plt"},
                                                        {"main.func1.2", "main.func1.2"},
                                                        {"app::hash::head", "app::hash::head"},
                                                        {"f(int (&) [16])", "f(int (&) [16])"}}) {
    EXPECT_EQ(stable_name(profile_of_functions({{name, 1}}), 0), expected);
  }
}

TEST(Diff, ClonesCountForTheirFunction) {
  const ProfileDiff diff = diff_profiles(profile_of_functions({{"parse.isra.0", 90}, {"parse.cold", 10}}),
                                         profile_of_functions({{"parse.constprop.1", 103}}));
  ASSERT_EQ(diff.functions.size(), 1U);
  EXPECT_EQ(diff.functions[0].name, "parse");
  EXPECT_EQ(diff.functions[0].cost, (Change{100, 103}));
}

TEST(Diff, RenumberedLambdasKeepTheirOrder) {
  for (const std::string pattern : {"sort<main::{{lambda(int)#{}}}>", "app::main::{{closure#{}}}",
                                    "main::$_{}::operator()", "sort<(lambda at a.cpp:{}:5)>"}) {
    const auto numbered = [&](int number) { return fmt::format(fmt::runtime(pattern), number); };
    const ProfileDiff diff = diff_profiles(profile_of_functions({{numbered(8), 100}, {numbered(9), 7}}),
                                           profile_of_functions({{numbered(10), 7}, {numbered(9), 100}}));
    EXPECT_TRUE(diff.changed_functions().empty()) << pattern;
  }
}

TEST(Diff, StrippedFunctionsPairUpThoughTheirAddressesMove) {
  Profile before = profile_of_functions({{"fn_0x90", 5}, {"fn_0xa0", 100}, {"fn_0xb0", 7}, {"fn_0xc0", 40}});
  Profile after = profile_of_functions({{"fn_0x90", 5}, {"fn_0xa0", 103}, {"fn_0xc0", 7}, {"fn_0xd0", 39}});
  const auto rows = [&] {
    const ProfileDiff diff = diff_profiles(before, after);
    std::string text;
    for (const FunctionChange& row : diff.changed_functions())
      text += fmt::format("{}{:+} ", row.name, row.cost.delta());
    return text;
  };
  EXPECT_EQ(rows(), "fn_0xa0+3 fn_0xd0-1 ");
  for (Profile* profile : {&before, &after}) {
    profile->objects = {{"app", "the same build"}};
    for (Function& function : profile->functions) function.object = 0;
  }
  EXPECT_EQ(rows(), "fn_0xd0+39 fn_0xc0-33 fn_0xb0-7 fn_0xa0+3 ");
}

TEST(Diff, TellsMoreCallsFromDearerCalls) {
  const auto cause = [](Change cost, Change calls) { return call_cause({.cost = cost, .calls = calls}); };
  EXPECT_EQ(cause({100, 200}, {10, 20}), CallCause::number_of_calls);
  EXPECT_EQ(cause({100, 200}, {10, 10}), CallCause::cost_per_call);
  EXPECT_EQ(cause({100, 400}, {10, 20}), CallCause::both);
  EXPECT_EQ(cause({0, 50}, {0, 5}), CallCause::number_of_calls);
  EXPECT_EQ(cause({100, 200}, {0, 0}), CallCause::unknown);
}

TEST(Diff, GoingOnInASplitOffPartIsNoCall) {
  Profile before = profile_of_functions({{"main", 5}, {"parse", 100}});
  before.call_edges = {{0, 1, 10, {100}}};
  Profile after = profile_of_functions({{"main", 5}, {"parse", 30}, {"parse.part.0", 90}});
  after.call_edges = {{0, 1, 10, {120}}, {1, 2, 8, {90}}};
  EXPECT_EQ(diff_profiles(before, after).functions[0].calls, (Change{10, 10}));
}

TEST(Diff, RegionsDivideTheChange) {
  Profile before = profile_of_functions({{"main", 100}});
  before.regions = {{"load", 1, {30}}, {"same", 1, {10}}, {"gone", 1, {5}}};
  Profile after = profile_of_functions({{"main", 117}});
  after.regions = {{"same", 1, {10}}, {"load", 1, {50}}};
  std::string rows;
  for (const auto& [name, cost] : diff_profiles(before, after).regions) rows += name + std::to_string(cost.delta());
  EXPECT_EQ(rows, "load20gone-5(outside regions)2");
}

TEST(Diff, NamesEachConditionThatDiffers) {
  Profile before = profile_of_functions({{"main", 1}});
  before.command = {"/old/app", "/old/input"};
  before.directory = "/old";
  before.conditions = {"native", "x86-64-v3", "1", {"--hermetic"}};
  before.objects = {{"/old/app", "aa", ObjectKind::program, {}, {"GNU C17 12.2.0 -O2 -ffile-prefix-map=/old=."}},
                    {"/lib/libc.so.6", "bb", ObjectKind::system}};
  const auto aspects = [&](const auto& change) {
    Profile after = before;
    after.command = {"/new/app", "/new/input"};
    after.directory = "/new";
    after.objects[0] = {"/new/app", "cc", ObjectKind::program, {}, {"GNU C17 12.2.0 -O2 -ffile-prefix-map=/new=."}};
    change(after);
    std::string found;
    for (const Mismatch& mismatch : diff_profiles(before, after).mismatches) found += mismatch.aspect;
    return found;
  };
  EXPECT_EQ(aspects([](Profile&) {}), "");
  EXPECT_EQ(aspects([](Profile& run) { run.objects[0].producers = {"GNU C17 14.1.0 -O2"}; }), "compiler");
  EXPECT_EQ(aspects([](Profile& run) { run.objects[0].producers = {"GNU C17 12.2.0 -Os"}; }), "flags");
  EXPECT_EQ(aspects([](Profile& run) { run.objects[1].build_id = "dd"; }), "libraries");
  EXPECT_EQ(aspects([](Profile& run) { run.objects.push_back({"/lib/libm.so.6"}); }), "libraries");
  EXPECT_EQ(aspects([](Profile& run) { run.conditions.cpu = "x86-64-v2"; }), "CPU model");
  EXPECT_EQ(aspects([](Profile& run) { run.command.emplace_back("-v"); }), "command");
  EXPECT_EQ(aspects([](Profile& run) { run.conditions.engine = "cachegrind"; }), "engine");
  EXPECT_EQ(aspects([](Profile& run) { run.conditions.options.clear(); }), "options");
  EXPECT_EQ(aspects([](Profile& run) { run.conditions.environment_hash = "2"; }), "environment");
}

}  // namespace whittle
