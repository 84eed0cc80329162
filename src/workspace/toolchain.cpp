#include "workspace/toolchain.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "workspace/hashing.h"

namespace whittle {
namespace {

/// Asks only the tools that the build is likely to use: an idle one must not keep two machines' results apart.
std::string version_command(const std::string& build) {
  const std::vector<std::string> words = pieces(build, ' ');
  const auto uses = [&](std::string_view tool) {
    return std::ranges::any_of(words, [&](const std::string& word) { return word.starts_with(tool); });
  };
  if (uses("cargo") || uses("rustc")) return "rustc --version";
  if (std::ranges::find(words, "go") != words.end()) return "go version";
  return std::string("${CC:-cc} --version; ${CXX:-c++} --version") + (uses("clang") ? "; clang --version" : "");
}

std::string identify_toolchain(const BuildRecipe& recipe) {
  if (recipe.build.empty()) return {};
  const std::string command = recipe.toolchain.empty() ? version_command(recipe.build) : recipe.toolchain;
  const ProcessResult versions =
      run_process({"/bin/sh", "-c", command},
                  {.directory = recipe.root, .environment = with_variables(current_environment(), {"LC_ALL=C"})});
  if (!recipe.toolchain.empty() && !versions.succeeded()) {
    throw could_not_measure("the toolchain command `{}` failed; fix it in {}:\n{}", command, recipe.file.string(),
                            versions.errors);
  }
  std::vector<std::string> parts{versions.output, recipe.toolchain.empty() ? "" : versions.errors};
  for (const char* name : {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS", "CMAKE_BUILD_TYPE",
                           "RUSTFLAGS", "GOFLAGS", "GOAMD64", "CGO_ENABLED"}) {
    const char* value = std::getenv(name);
    parts.emplace_back(value == nullptr ? "" : value);
  }
  return hash_of_parts(parts);
}

}  // namespace

std::string toolchain_fingerprint(const BuildRecipe& recipe) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::string> known;
  const std::scoped_lock lock(mutex);
  const std::pair key{recipe.build, recipe.toolchain};
  if (!known.contains(key)) known.emplace(key, identify_toolchain(recipe));
  return known.at(key);
}

}  // namespace whittle
