#include "analysis/pair_functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/stable_name.h"

namespace whittle {
namespace {

/// By function. Where the profile does not say, its first line that ran stands for the line that defines it.
std::vector<uint32_t> first_lines(const Profile& profile) {
  std::vector<uint32_t> lines;
  lines.reserve(profile.functions.size());
  for (const Function& function : profile.functions) lines.push_back(function.line);
  for (const Frame& frame : profile.frames) {
    const Function& function = profile.functions[frame.function];
    uint32_t& line = lines[frame.function];
    if (function.line != 0 || frame.file != function.file || frame.line == 0) continue;
    line = line == 0 ? frame.line : std::min(line, frame.line);
  }
  return lines;
}

}  // namespace

std::string object_name_of(const Profile& profile, const Function& function) {
  return std::string(function.object == no_index ? "" : object_name(profile.objects[function.object]));
}

Paired pair_functions(const ProfilePair& profiles, const PairedFiles& files) {
  // A function is its name and its file; without debug information, its name and its object.
  const auto identity = [&](Side side, Index index) {
    const Function& function = profiles[side]->functions[index];
    const std::string name = stable_name(*profiles[side], index);
    if (function.file != no_index) return fmt::format("{}\n{}", name, files.pair_of[side][function.file]);
    return fmt::format("{}\n/{}", name, object_name_of(*profiles[side], function));
  };
  Sides<std::vector<std::vector<Index>>> groups;
  for (const Side side : both_sides) {
    groups[side] = group_entries(profiles[side]->functions.size(), [&](Index index) { return identity(side, index); });
  }
  const auto function = [&](Side side, Index item) -> const Function& {
    return profiles[side]->functions[groups[side][item].front()];
  };

  const Sides<std::vector<uint32_t>> lines{first_lines(*profiles[old_side]), first_lines(*profiles[new_side])};
  const auto line = [&](Side side, Index item) { return lines[side][groups[side][item].front()]; };

  // One that is still in its old place has only ceased to run, and its namesake elsewhere is another function.
  const auto is_in_both_versions = [&](Side side, Index item) {
    const Function& candidate = function(side, item);
    if (candidate.file == no_index) return false;
    const PairedText& text = files.texts[files.pair_of[side][candidate.file]];
    const uint32_t counterpart = text.counterpart(side, candidate.line);
    return counterpart != 0 &&
           without_blanks(text.lines[side][candidate.line]) == without_blanks(text.lines[opposite(side)][counterpart]);
  };
  const auto has_moved = [&](Index old_item, Index new_item) {
    if (function(old_side, old_item).file == no_index || function(new_side, new_item).file == no_index) return true;
    return !is_in_both_versions(old_side, old_item) && !is_in_both_versions(new_side, new_item);
  };

  const auto name = [&](Side side, Index item) { return stable_name(*profiles[side], groups[side][item].front()); };
  const auto lambda_in_file = [&](Side side, Index item) {
    const std::string unnumbered = without_lambda_numbers(name(side, item));
    return unnumbered.empty() ? "" : fmt::format("{}\n{}", unnumbered, files.find(side, function(side, item).file));
  };
  const auto lambda_on_line = [&](Side side, Index item) {
    const Function& candidate = function(side, item);
    const std::string lambda = candidate.file == no_index ? "" : lambda_in_file(side, item);
    if (lambda.empty()) return std::string();
    const uint32_t counterpart = files.texts[files.pair_of[side][candidate.file]].counterpart(side, line(side, item));
    return counterpart == 0 ? "" : fmt::format("{}\n{}", lambda, side == old_side ? counterpart : line(side, item));
  };

  Pairing pairing(groups[old_side].size(), groups[new_side].size());
  // Lambdas go first, since a new one may have taken the very name of an old one.
  pairing.pair_renumbered(lambda_on_line, name);
  pairing.pair_renumbered(lambda_in_file, name);
  pairing.pair_unique([&](Side side, Index item) { return identity(side, groups[side][item].front()); });
  pairing.pair_unique(name, has_moved);
  return collect_pairs(pairing, std::move(groups));
}

}  // namespace whittle
