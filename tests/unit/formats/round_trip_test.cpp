#include <gtest/gtest.h>
#include <sys/mman.h>

#include <map>

#include "base/descriptor.h"
#include "base/error.h"
#include "formats/callgrind/callgrind_reader.h"
#include "formats/callgrind/callgrind_writer.h"
#include "formats/folded_writer.h"
#include "profile/validate.h"
#include "support/random_profile.h"

namespace whittle {
namespace {

constexpr unsigned format_seeds = 500;

Profile read_text(std::string_view text, SiteDetail detail = SiteDetail::line) {
  const Descriptor file(memfd_create("profile", 0));
  write_all(file.get(), text);
  return read_callgrind("/proc/self/fd/" + std::to_string(file.get()), {.detail = detail});
}

std::map<std::string, Costs> costs_by_place(const Profile& profile, bool with_addresses) {
  std::map<std::string, Costs> costs;
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    const Frame& frame = profile.frames[profile.sites[site].frame];
    const std::string place = fmt::format("{} {}:{} {}", profile.functions[frame.function].name,
                                          frame.file == no_index ? "" : profile.files[frame.file].path, frame.line,
                                          with_addresses ? value(profile.sites[site].address) : 0);
    add_costs(costs.try_emplace(place, profile.events.size()).first->second, profile.site_costs[site]);
  }
  return costs;
}

std::vector<CallEdge> random_calls(const Profile& profile, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<CallEdge> calls;
  for (Index caller = 0; caller < profile.functions.size(); ++caller) {
    for (Index callee = 0; callee < profile.functions.size(); ++callee) {
      if (random() % 4 == 0) calls.push_back({caller, callee, Count(random() % 9), Costs(3, Count(random() % 20))});
    }
  }
  return calls;
}

std::map<std::string, Costs> calls_by_names(const Profile& profile) {
  std::map<std::string, Costs> sums;
  for (const CallEdge& edge : profile.call_edges) {
    Costs counts = edge.inclusive;
    counts.push_back(edge.calls);
    const std::string names = profile.functions[edge.caller].name + " > " + profile.functions[edge.callee].name;
    add_costs(sums.try_emplace(names, counts.size()).first->second, counts);
  }
  return sums;
}

}  // namespace

TEST(RoundTrip, ExportThenImportKeepsEveryCount) {
  for (unsigned seed = 0; seed < format_seeds; ++seed) {
    const Profile profile = RandomProfiles(seed).next();
    const Profile by_line = read_text(cachegrind_text(profile));
    const Profile by_address = read_text(callgrind_text(profile, {}), SiteDetail::instruction);
    ASSERT_EQ(costs_by_place(by_line, false), costs_by_place(profile, false)) << seed;
    ASSERT_EQ(costs_by_place(by_address, true), costs_by_place(profile, true)) << seed;
    ASSERT_EQ(by_line.events, profile.events);
    ASSERT_TRUE(by_line.warnings.empty() && by_address.warnings.empty()) << seed;
  }
}

TEST(RoundTrip, KeepsTheCallGraph) {
  for (unsigned seed = 0; seed < format_seeds; ++seed) {
    Profile profile = RandomProfiles(seed).next();
    profile.call_edges = random_calls(profile, seed);
    const Profile read = read_text(callgrind_text(profile, profile.call_edges));
    ASSERT_EQ(calls_by_names(read), calls_by_names(profile)) << seed;
    ASSERT_EQ(read.totals(), profile.totals()) << seed;
  }
}

TEST(CallgrindReader, AFunctionThatComesBackAddsToItsOwnRows) {
  for (unsigned seed = 0; seed < format_seeds; ++seed) {
    const Profile profile = RandomProfiles(seed).next();
    const std::string text = callgrind_text(profile, random_calls(profile, seed));
    Profile expected = read_text(text, SiteDetail::instruction);
    const auto triple = [](std::span<Count> counts) {
      for (Count& count : counts) count *= 3;
    };
    for (size_t site = 0; site < expected.sites.size(); ++site) triple(expected.site_costs[site]);
    for (CallEdge& edge : expected.call_edges) {
      triple(edge.inclusive);
      edge.calls *= 3;
    }
    ASSERT_TRUE(read_text(fmt::format("{0}{0}{0}", text), SiteDetail::instruction) == expected) << seed;
  }
}

TEST(CallgrindReader, DamageGivesAnErrorOrAValidProfile) {
  size_t refused = 0;
  for (unsigned seed = 0; seed < 4 * format_seeds; ++seed) {
    const Profile profile = RandomProfiles(seed).next();
    std::string text = seed % 2 == 0 ? cachegrind_text(profile) : callgrind_text(profile, random_calls(profile, seed));
    std::mt19937 random(seed);
    constexpr std::string_view telling = "\n\n ()=:*+-.09xf\xff";
    for (int damage = 0; damage < 2; ++damage) text[random() % text.size()] = telling[random() % telling.size()];
    if (seed % 3 == 0) text.resize(random() % text.size());
    try {
      validate(read_text(text));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, format_seeds);
}

TEST(StackTree, EstimatesKeepEachFunctionsCostInAnyGraph) {
  for (unsigned seed = 0; seed < format_seeds; ++seed) {
    Profile profile = RandomProfiles(seed).next();
    profile.call_edges = random_calls(profile, seed);
    CostTable expected(3, profile.functions.size());
    for (size_t site = 0; site < profile.sites.size(); ++site) {
      add_costs(expected[profile.outermost(profile.sites[site].frame).function], profile.site_costs[site]);
    }
    const StackTree paths = stack_tree(profile, seed % 3);
    CostTable found(3, profile.functions.size());
    for (size_t node = 0; node < paths.nodes.size(); ++node)
      add_costs(found[paths.nodes[node].function], paths.self[node]);
    ASSERT_EQ(found, expected) << seed;
  }
}

TEST(StackTree, ARecursionAMillionDeepIsCutAndKeepsItsCost) {
  constexpr Index depth = 1'000'000;
  Profile profile{.events = {"Ir"}, .functions = {{"descend"}, {"bottom"}}, .call_node_costs = CostTable(1)};
  for (Index node = 0; node < depth; ++node) {
    profile.call_nodes.push_back({.parent = node == 0 ? no_index : node - 1, .function = node + 1 == depth ? 1U : 0U});
    profile.call_node_costs.add_row()[0] = 3;
  }
  const StackTree paths = stack_tree(profile, 0);
  Count total = 0;
  for (size_t node = 0; node < paths.nodes.size(); ++node) total += paths.self[node][0];
  EXPECT_EQ(total, 3 * depth);
  EXPECT_EQ(paths.nodes.size(), StackTree::deepest + 1);
  EXPECT_EQ(paths.warnings.size(), 1U);
  std::string folded;
  write_folded(profile, paths, 0, [&](std::string_view piece) { folded += piece; });
  EXPECT_TRUE(folded.ends_with("descend;descend;bottom 3\n"));
}

}  // namespace whittle
