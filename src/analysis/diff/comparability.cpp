#include "analysis/diff/comparability.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/pairing/pairing.h"
#include "base/text.h"
#include "symbols/elf/instruction_set.h"

namespace whittle {
namespace {

using Words = std::set<std::string>;

struct Build {
  const Object* object = nullptr;
  bool under_study =
      false;  ///< It is the program, or a library whose source is in the profile, so it is meant to change.
};

/// The profile's objects, by a name that survives a rebuild. The command's own executable gets the empty name, since a
/// copy of it may be called anything.
std::map<std::string, Build> builds_by_name(const Profile& profile) {
  std::vector<bool> has_source(profile.objects.size());
  for (const Function& function : profile.functions) {
    if (function.object == no_index || function.file == no_index) continue;
    if (profile.files[function.file].text) has_source[function.object] = true;
  }
  std::map<std::string, Build> builds;
  for (Index index = 0; index < profile.objects.size(); ++index) {
    const Object& object = profile.objects[index];
    if (object.kind == ObjectKind::generated || object.path.starts_with('[')) continue;
    const bool program = object.kind == ObjectKind::program;
    const std::string name(object_name(object));
    builds[program && !builds.contains("") ? "" : name] = {
        &object, program || (object.kind == ObjectKind::library && has_source[index])};
  }
  return builds;
}

std::string listed(const Words& words) {
  constexpr size_t most_shown = 6;
  const size_t shown = std::min(words.size(), most_shown);
  const std::string text = absl::StrJoin(words.begin(), std::next(words.begin(), static_cast<ptrdiff_t>(shown)), ", ");
  return shown == words.size() ? text : fmt::format("{} and {} more", text, words.size() - shown);
}

/// Says which words only one side has; empty if both have the same.
std::string describe_difference(const Words& before, const Words& after) {
  Sides<Words> only;
  std::ranges::set_difference(before, after, std::inserter(only[old_side], only[old_side].end()));
  std::ranges::set_difference(after, before, std::inserter(only[new_side], only[new_side].end()));
  if (only[old_side].empty()) return only[new_side].empty() ? "" : listed(only[new_side]) + " only in the new";
  if (only[new_side].empty()) return listed(only[old_side]) + " only in the old";
  return fmt::format("{}, then {}", listed(only[old_side]), listed(only[new_side]));
}

struct Toolchain {
  Words compilers;
  Words flags;

  /// A producer reads "GNU C17 12.2.0 -mtune=generic -g -O2".
  void add(const std::string& producer) {
    const size_t flags_start = std::min(producer.find(" -"), producer.size());
    compilers.insert(producer.substr(0, flags_start));
    const std::vector<std::string> words = absl::StrSplit(producer.substr(flags_start), absl::ByAnyChar(" \t\n"));
    for (const std::string& word : words) {
      // Paths, seeds and debug formats change no instruction.
      const bool harmless = word.find('/') != word.npos || word.starts_with("-g") || word.starts_with("-frandom-seed");
      if (word.starts_with('-') && !harmless) flags.insert(word);
    }
  }
};

/// The command without the folder that it ran in or the folder of its program, which differ between checkouts.
std::string portable_command(const Profile& profile) {
  std::vector<std::string> words = profile.command;
  if (words.empty()) return "";
  words[0].erase(0, words[0].rfind('/') + 1);
  const std::string folder = profile.directory + '/';
  for (std::string& word : words) {
    if (const size_t at = word.find(folder); at != word.npos && folder.size() > 2) word.erase(at, folder.size());
  }
  return shell_quoted(words);
}

class MismatchList {
 public:
  void add(const char* aspect, std::string detail) {
    if (!detail.empty()) found_.push_back({aspect, std::move(detail)});
  }
  void compare(const char* aspect, const std::string& before, const std::string& after) {
    if (before != after && !before.empty() && !after.empty()) add(aspect, fmt::format("{}, then {}", before, after));
  }
  std::vector<Mismatch> take() { return std::move(found_); }

 private:
  std::vector<Mismatch> found_;
};

void compare_builds(const Profile& before, const Profile& after, MismatchList& mismatches) {
  const Sides<std::map<std::string, Build>> builds{builds_by_name(before), builds_by_name(after)};
  if (builds[old_side].empty() || builds[new_side].empty()) return;
  Sides<Toolchain> toolchains;
  Sides<Words> libraries;
  for (const Side side : both_sides) {
    for (const auto& [name, build] : builds[side]) {
      const auto other = builds[opposite(side)].find(name);
      if (other == builds[opposite(side)].end()) {
        if (build.object->kind != ObjectKind::program) libraries[side].insert(name);
        continue;
      }
      const std::string& id = build.object->build_id;
      const Object& other_object = *other->second.object;
      if (!id.empty() && id == other_object.build_id) continue;
      if (!build.under_study && !other->second.under_study && !id.empty() && !other_object.build_id.empty()) {
        libraries[side].insert(fmt::format("{} (build {})", name, id.substr(0, 8)));
      }
      if (other_object.producers.empty() || build.object->kind == ObjectKind::system) continue;
      for (const std::string& producer : build.object->producers) toolchains[side].add(producer);
    }
  }
  mismatches.add("compiler", describe_difference(toolchains[old_side].compilers, toolchains[new_side].compilers));
  mismatches.add("flags", describe_difference(toolchains[old_side].flags, toolchains[new_side].flags));
  mismatches.add("libraries", describe_difference(libraries[old_side], libraries[new_side]));
}

}  // namespace

std::vector<Mismatch> find_mismatches(const Profile& before, const Profile& after) {
  const Conditions& then = before.conditions;
  const Conditions& now = after.conditions;
  MismatchList mismatches;
  compare_builds(before, after, mismatches);
  if (before.architecture != Architecture::unknown && after.architecture != Architecture::unknown) {
    mismatches.compare("architecture", architecture_name(before.architecture), architecture_name(after.architecture));
  }
  mismatches.compare("CPU model", then.cpu, now.cpu);
  mismatches.compare("command", portable_command(before), portable_command(after));
  mismatches.compare("engine", then.engine, now.engine);
  if (then.engine == now.engine) {
    mismatches.add("options", describe_difference({then.options.begin(), then.options.end()},
                                                  {now.options.begin(), now.options.end()}));
  }
  if (!then.environment_hash.empty() && !now.environment_hash.empty() &&
      then.environment_hash != now.environment_hash) {
    mismatches.add("environment", "each variable costs a few hundred instructions; --hermetic gives both the same");
  }
  return mismatches.take();
}

std::optional<Change> code_size_change(const Profile& before, const Profile& after) {
  const auto new_builds = builds_by_name(after);
  std::optional<Change> size;
  for (const auto& [name, old_build] : builds_by_name(before)) {
    const auto found = new_builds.find(name);
    if (found == new_builds.end()) continue;
    const Build& new_build = found->second;
    if (!(old_build.under_study || new_build.under_study) || !old_build.object->sizes || !new_build.object->sizes)
      continue;
    if (!size) size.emplace();
    size->before += old_build.object->sizes->text;
    size->after += new_build.object->sizes->text;
  }
  return size;
}

}  // namespace whittle
