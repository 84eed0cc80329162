#include "project/store/compilation_changes.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace whittle {
namespace {

/// The debug information's lines such as "GNU C17 12.2.0 -O2 -g", taken apart.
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
  std::vector<std::string> items;
  std::ranges::set_difference(these, others, std::back_inserter(items));
  return absl::StrJoin(items, ", ");
}

/// "GCC 12.2.0" for "GCC: (Debian 12.2.0-14) 12.2.0": a new package of the same compiler is no news.
std::string without_package(const std::string& comment) {
  std::string name;
  int depth = 0;
  for (const char letter : comment) {
    if (letter == '(') ++depth;
    const bool is_second_space = letter == ' ' && name.ends_with(' ');
    if (depth == 0 && letter != ':' && !is_second_space) name += letter;
    if (letter == ')' && depth > 0) --depth;
  }
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

std::set<std::string> signing_compilers(const Compilation& compilation) {
  std::set<std::string> names;
  for (const std::string& comment : compilation.comments) names.insert(without_package(comment));
  return names;
}

/// How one program or library was compiled differently. A part that is the same is empty.
struct CompilationChange {
  std::string compiler;
  std::string settings;  ///< The flags, or else the gain or loss of debug information.
};

CompilationChange change_between(const Compilation& before, const Compilation& after) {
  if (!before.producers.empty() && !after.producers.empty()) {
    const Producers old(before.producers);
    const Producers now(after.producers);
    return {set_change("compiler", old.compilers, now.compilers), set_change("flags", old.flags, now.flags)};
  }
  CompilationChange change;
  if (!before.comments.empty() && !after.comments.empty()) {
    change.compiler = set_change("compiler", signing_compilers(before), signing_compilers(after));
  }
  if (before.producers != after.producers) {
    change.settings = after.producers.empty() ? "debug information: lost" : "debug information: gained";
  }
  return change;
}

std::vector<CompilationChange> changes_between(const Compilations& before, const Compilations& after) {
  std::vector<CompilationChange> changes;
  for (const auto& [name, old] : before) {
    const auto now = after.find(name);
    if (now != after.end() && now->second != old) changes.push_back(change_between(old, now->second));
  }
  return changes;
}

}  // namespace

std::string set_change(std::string_view what, const std::set<std::string>& before, const std::set<std::string>& after) {
  const std::string gone = only_in(before, after);
  const std::string came = only_in(after, before);
  if (gone.empty()) return came.empty() ? "" : fmt::format("{}: added {}", what, came);
  return came.empty() ? fmt::format("{}: dropped {}", what, gone) : fmt::format("{}: {} -> {}", what, gone, came);
}

std::vector<std::string> compilation_changes(const Compilations& before, const Compilations& after) {
  std::vector<std::string> lines;
  for (const CompilationChange& change : changes_between(before, after)) {
    for (const std::string& line : {change.compiler, change.settings}) {
      if (!line.empty() && std::ranges::find(lines, line) == lines.end()) lines.push_back(line);
    }
  }
  return lines;
}

bool compiler_changed(const Compilations& before, const Compilations& after) {
  return std::ranges::any_of(changes_between(before, after),
                             [](const CompilationChange& change) { return !change.compiler.empty(); });
}

}  // namespace whittle
