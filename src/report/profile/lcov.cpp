#include "report/profile/lcov.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "analysis/rollup/own_code.h"
#include "analysis/rollup/rollup.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/scripts.h"
#include "symbols/naming/code_inventory.h"

namespace whittle {
namespace {

struct CoveredFile {
  std::map<uint32_t, Count> runs;
  std::map<std::pair<uint32_t, std::string>, Count> entries;  ///< By line and name.
  std::map<uint32_t, std::vector<BranchCounts>> branches;
};
using CoveredFiles = std::map<std::string, CoveredFile>;

/// Returns the objects that have code of the user's.
std::set<Index> add_what_ran(CoveredFiles& files, const Profile& profile, const Frequencies& frequencies) {
  const std::vector<Index> own = own_frames(profile);
  std::set<Index> objects;
  std::vector<CoveredFile*> covered(profile.files.size());
  std::vector<bool> is_own_function(profile.functions.size());
  for (Index index = 0; index < own.size(); ++index) {
    const Frame& frame = profile.frames[index];
    // Nothing says which lines of a script ran.
    if (own[index] != index || frame.file == no_index || is_script_function(profile, frame.function)) continue;
    covered[frame.file] = &files[profile.files[frame.file].path];
    is_own_function[frame.function] = true;
    objects.insert(profile.functions[frame.function].object);
  }
  for (const auto& [place, runs] : frequencies.runs) {
    if (covered[place.file] != nullptr) covered[place.file]->runs[place.line] += runs;
  }
  for (Index index = 0; index < profile.functions.size(); ++index) {
    const Function& function = profile.functions[index];
    if (!is_own_function[index] || function.file == no_index || covered[function.file] == nullptr || function.line == 0)
      continue;
    covered[function.file]->entries[{function.line, std::string(source_name(profile, index))}] +=
        frequencies.entries[index] + frequencies.inlined_entries[index];
  }
  for (const BranchCounts& branch : frequencies.branches) {
    const Index index = profile.sites[branch.site].frame;
    const Frame& frame = profile.frames[index];
    if (own[index] == index && frame.file != no_index && frame.line != 0)
      covered[frame.file]->branches[frame.line].push_back(branch);
  }
  return objects;
}

void add_what_did_not(CoveredFiles& files, const std::map<std::string, FileInventory>& inventories) {
  for (const auto& [path, inventory] : inventories) {
    if (path.empty() || inventory.lines.empty() || is_library_source(path)) continue;
    CoveredFile& file = files[path];
    for (const uint32_t line : inventory.lines) file.runs.try_emplace(line);
    for (const auto& [line, name] : inventory.functions) {
      const auto next = file.entries.lower_bound({line, ""});
      if (line != 0 && (next == file.entries.end() || next->first.first != line)) file.entries[{line, name}] = 0;
    }
  }
}

/// The format has no escapes, and a comma would end the name.
std::string field(std::string_view name) { return with_replaced(printable(name), ",", ";"); }

std::string record_of(const std::string& path, const CoveredFile& file) {
  const auto hits = [](const auto& counts) {
    return counts.size() - std::ranges::count(counts | std::views::values, 0);
  };
  std::string text = fmt::format("TN:\nSF:{}\n", with_replaced(path, "\n", " "));
  for (const auto& [line, name] : file.entries | std::views::keys) text += fmt::format("FN:{},{}\n", line, field(name));
  for (const auto& [function, entries] : file.entries)
    text += fmt::format("FNDA:{},{}\n", entries, field(function.second));
  text += fmt::format("FNF:{}\nFNH:{}\n", file.entries.size(), hits(file.entries));
  size_t ways = 0;
  size_t ways_taken = 0;
  for (const auto& [line, branches] : file.branches) {
    size_t way = 0;
    for (const BranchCounts& branch : branches) {
      for (const Count times : {branch.not_taken, branch.taken}) {
        text += fmt::format("BRDA:{},0,{},{}\n", line, way++, times);
        ways_taken += times != 0 ? 1 : 0;
      }
    }
    ways += way;
  }
  text += fmt::format("BRF:{}\nBRH:{}\n", ways, ways_taken);
  for (const auto& [line, runs] : file.runs) text += fmt::format("DA:{},{}\n", line, runs);
  return text + fmt::format("LF:{}\nLH:{}\nend_of_record\n", file.runs.size(), hits(file.runs));
}

}  // namespace

Coverage lcov_coverage(const Profile& profile) {
  const std::optional<Frequencies> frequencies = frequencies_of(profile);
  if (!frequencies)
    throw bad_input("the profile does not say how often lines ran; run again with this version's native engine");
  CoveredFiles files;
  Coverage coverage;
  for (const Index object : add_what_ran(files, profile, *frequencies)) {
    if (object == no_index) continue;
    if (const auto inventories = code_inventory(profile.objects[object])) {
      add_what_did_not(files, *inventories);
    } else {
      coverage.warnings.push_back(
          fmt::format("{} is gone or has been rebuilt, so files in which nothing ran are missing, and the coverage is "
                      "too high; run again",
                      profile.objects[object].path));
    }
  }
  if (files.empty()) throw bad_input("no lines of your own are among the code that ran; build the program with -g");
  for (const auto& [path, file] : files) coverage.text += record_of(path, file);
  return coverage;
}

}  // namespace whittle
