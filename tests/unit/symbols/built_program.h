#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <sstream>

#include "base/process.h"
#include "profile/validate.h"
#include "symbols/naming/symboliser.h"

namespace whittle {

/// Builds one of tests/programs in a scratch folder, and names all its instructions as though each had run once.
class BuiltProgram : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = std::filesystem::temp_directory_path() / "whittle-test-XXXXXX";
    folder_ = std::filesystem::canonical(mkdtemp(pattern.data()));
    std::filesystem::copy("tests/programs", folder_);
    setenv("XDG_CACHE_HOME", (folder_ / "cache").c_str(), 1);
    unsetenv("DEBUGINFOD_URLS");
  }
  void TearDown() override {
    std::filesystem::remove_all(folder_);
    unsetenv("WHITTLE_DEBUG_PATH");
    unsetenv("WHITTLE_NO_CACHE");
  }

  std::string shell(const std::string& line, const std::string& input = "") {
    const ProcessResult result = run_process({"bash", "-ec", line}, {.directory = folder_, .input_text = input});
    EXPECT_EQ(result.ending.status, 0) << line << '\n' << result.errors;
    return result.output;
  }

  /// What an engine would hand over for ./app.
  Profile unnamed(const std::string& objdump_options = "") {
    Profile profile{.events = {"Ir"}, .objects = {{.path = folder_ / "app", .kind = ObjectKind::program}}};
    profile.site_costs = CostTable(1);
    std::istringstream listing(shell("objdump -d --insn-width=15 " + objdump_options +
                                     " app | grep -P '^ +\\w+:\\t' | "
                                     "grep -vP '\\t(data16 |cs )*(nop|xchg +%ax,%ax|int3)' | cut -f1,2"));
    for (std::string line; std::getline(listing, line);) {
      char* next = nullptr;
      Site site{FileAddress{std::strtoull(line.c_str(), &next, 16)}, 0};
      for (++next; next[1] != '\0' && next[1] != ' ';) site.bytes[site.length++] = std::strtoul(next, &next, 16);
      profile.sites.push_back(site);
      profile.site_costs.add_row()[0] = 1;
    }
    return profile;
  }

  Profile named(Profile profile, const std::vector<GeneratedSymbol>& generated = {},
                const std::string& meanwhile = "") {
    Symboliser symboliser(folder_, "app", true);
    if (!meanwhile.empty()) shell(meanwhile);
    symboliser.finish(profile, generated);
    validate(profile);
    return profile;
  }

  Profile build(const std::string& line) {
    shell(line);
    return named(unnamed());
  }

  static std::vector<std::string> function_names(const Profile& profile) {
    std::vector<std::string> names;
    names.reserve(profile.functions.size());
    for (const Function& function : profile.functions) names.push_back(function.name);
    return names;
  }

  Path folder_;
};

}  // namespace whittle
