#include "project/toolchain.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/pieces.h"
#include "base/process.h"
#include "project/hashing.h"

namespace whittle {
namespace {

/// Only the tools that the build is likely to use: an idle one must not keep two machines' results apart.
std::string version_command(const std::string& build) {
  const std::vector<std::string> words = pieces(build, ' ');
  const auto uses = [&](std::string_view tool) {
    return std::ranges::any_of(words, [&](const std::string& word) { return word.starts_with(tool); });
  };
  if (uses("cargo") || uses("rustc")) return "rustc --version";
  if (std::ranges::find(words, "go") != words.end()) return "go version";
  return std::string("${CC:-cc} --version; ${CXX:-c++} --version") + (uses("clang") ? "; clang --version" : "");
}

std::string identify_toolchain(const Config& config) {
  if (config.build.empty()) return {};
  const std::string command = config.toolchain.empty() ? version_command(config.build) : config.toolchain;
  const ProcessResult versions =
      run_process({"/bin/sh", "-c", command},
                  {.directory = config.root, .environment = with_variables(current_environment(), {"LC_ALL=C"})});
  if (!config.toolchain.empty() && !versions.succeeded()) {
    throw could_not_measure("the toolchain command `{}` failed; fix it in {}:\n{}", command, config.file.string(),
                            versions.errors);
  }
  std::vector<std::string> parts{versions.output, config.toolchain.empty() ? "" : versions.errors};
  for (const char* name : {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS", "CMAKE_BUILD_TYPE",
                           "RUSTFLAGS", "GOFLAGS", "GOAMD64", "CGO_ENABLED"}) {
    const char* value = std::getenv(name);
    parts.emplace_back(value == nullptr ? "" : value);
  }
  return hash_of_parts(parts);
}

struct Producers {
  explicit Producers(const std::vector<std::string>& producers) {
    for (const std::string& producer : producers) {
      const size_t first_flag = std::min(producer.find(" -"), producer.size());
      compilers.insert(producer.substr(0, first_flag));
      for (std::string& flag : pieces(producer.substr(first_flag), ' ')) {
        if (flag.find('/') == std::string::npos) flags.insert(std::move(flag));  // Paths differ between machines.
      }
    }
  }
  std::set<std::string> compilers;
  std::set<std::string> flags;
};

std::string only_in(const std::set<std::string>& these, const std::set<std::string>& others) {
  std::string text;
  for (const std::string& item : these) {
    if (!others.contains(item)) text.append(text.empty() ? "" : ", ").append(item);
  }
  return text;
}

/// "GCC 12.2.0" for "GCC: (Debian 12.2.0-14) 12.2.0": a new package of the same compiler is no news.
std::set<std::string> signing_compilers(const Compilation& compilation) {
  std::set<std::string> names;
  for (const std::string& comment : compilation.comments) {
    std::string name;
    int depth = 0;
    for (const char letter : comment) {
      depth += letter == '(' ? 1 : 0;
      if (depth == 0 && letter != ':' && (letter != ' ' || !name.ends_with(' '))) name += letter;
      depth -= letter == ')' && depth > 0 ? 1 : 0;
    }
    names.insert(name.substr(0, name.find_last_not_of(' ') + 1));
  }
  return names;
}

/// Some are empty.
std::array<std::string, 2> changes_of_one(const Compilation& before, const Compilation& after) {
  if (!before.producers.empty() && !after.producers.empty()) {
    const Producers old(before.producers);
    const Producers now(after.producers);
    return {set_change("compiler", old.compilers, now.compilers), set_change("flags", old.flags, now.flags)};
  }
  const bool both_signed = !before.comments.empty() && !after.comments.empty();
  const char* detail = after.producers.empty() ? "debug information: lost" : "debug information: gained";
  return {both_signed ? set_change("compiler", signing_compilers(before), signing_compilers(after)) : "",
          before.producers == after.producers ? "" : detail};
}

}  // namespace

std::string toolchain_fingerprint(const Config& config) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::string> known;
  const std::scoped_lock lock(mutex);
  const std::pair key{config.build, config.toolchain};
  if (!known.contains(key)) known.emplace(key, identify_toolchain(config));
  return known.at(key);
}

std::string set_change(std::string_view what, const std::set<std::string>& before, const std::set<std::string>& after) {
  const std::string gone = only_in(before, after);
  const std::string came = only_in(after, before);
  if (gone.empty()) return came.empty() ? "" : fmt::format("{}: added {}", what, came);
  return came.empty() ? fmt::format("{}: dropped {}", what, gone) : fmt::format("{}: {} -> {}", what, gone, came);
}

std::vector<std::string> compilation_changes(const Compilations& before, const Compilations& after) {
  std::vector<std::string> changes;
  for (const auto& [name, old] : before) {
    const auto now = after.find(name);
    if (now == after.end() || now->second == old) continue;
    for (std::string& change : changes_of_one(old, now->second)) {
      if (!change.empty() && std::ranges::find(changes, change) == changes.end()) changes.push_back(std::move(change));
    }
  }
  return changes;
}

}  // namespace whittle
