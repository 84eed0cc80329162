#include "project/store/compilation_changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace whittle {
namespace {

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
