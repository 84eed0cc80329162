#pragma once

// Seeded profiles for property tests. They draw on few names and few kinds of line, so that any two have much in
// common and much that is ambiguous.

#include <random>
#include <string>

#include "profile/profile.h"

namespace whittle {

class RandomProfiles {
 public:
  explicit RandomProfiles(unsigned seed) : random_(seed) {}

  Profile next() {
    Profile profile{.command = {"app"}, .directory = "/" + pick({"one", "two"}), .events = {"Ir", "Rep", "D1mr"}};
    profile.objects = {{.path = profile.directory + "/app"}, {.path = "/lib/libz.so"}};
    for (Index file = 0; file < files; ++file) {
      SourceFile& added = profile.files.emplace_back();
      added.path = profile.directory + pick({"/", "/src/", "/src/../"}) + pick({"a.c", "b.c", "c d.h", "e.rs"});
      added.build_directory = profile.directory;
      if (below(4) != 0) added.text = text();
      added.stale = below(8) == 0;
    }
    for (Index function = 0; function < functions; ++function) {
      profile.functions.push_back(
          {pick({"main", "parse", "f<int>(a, b)", "[u8; 4]::cmp", "{closure#0}", "{closure#1}", "fn_0x10", "fn_0x2f"}) +
               pick({"", "", ".cold", ".isra.0"}),
           maybe_below(files), below(lines), maybe_below(2)});
    }
    profile.site_costs = CostTable(profile.events.size());
    for (Index site = 0, sites = 1 + below(80); site < sites; ++site) {
      const Index inlined_into = site > 0 && below(4) == 0 ? below(site) : no_index;
      profile.frames.push_back({below(functions), maybe_below(files), below(lines + 3), inlined_into});
      profile.sites.push_back(
          {.address = FileAddress{0x1000} + (4 * site), .object = maybe_below(2), .frame = below(site + 1)});
      for (Count& count : profile.site_costs.add_row()) count = below(3) == 0 ? 0 : Count{below(5)} - 1;
    }
    return profile;
  }

  std::string text() {
    std::string result;
    for (Index line = below(lines); line > 0; --line) {
      result +=
          pick({"", "  ", "\t"}) + pick({"}", "", "return 0;", "total += values[" + std::to_string(below(30)) + "];"});
      result += pick({"\n", "\n", "\r\n"});
    }
    return result;
  }

 private:
  static constexpr Index files = 4;
  static constexpr Index functions = 8;
  static constexpr Index lines = 30;

  Index below(Index limit) { return random_() % limit; }
  Index maybe_below(Index limit) { return below(6) == 0 ? no_index : below(limit); }
  std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  std::mt19937 random_;
};

}  // namespace whittle
