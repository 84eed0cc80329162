#include "analysis/pairing/pair_functions.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "analysis/pairing/pair_stripped_functions.h"
#include "analysis/pairing/stable_name.h"

namespace whittle {
namespace {

/// The line that defines each function. If the profile does not say, the function's first line that ran stands in for
/// it.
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

/// The items that this pairs are source functions. Each is a group of the profile's functions with one identity, such
/// as the clones of one function.
class FunctionPairer {
 public:
  FunctionPairer(const ProfilePair& profiles, const PairedFiles& files)
      : profiles_(profiles),
        files_(files),
        first_lines_{first_lines(*profiles[old_side]), first_lines(*profiles[new_side])},
        groups_{group_by_identity(old_side), group_by_identity(new_side)},
        pairing_(groups_[old_side].size(), groups_[new_side].size()) {}

  Paired pair() && {
    const auto by_name = [&](Side side, Index item) { return name(side, item); };
    // Lambdas go first, since a new one may have taken the very name of an old one.
    pairing_.pair_renumbered([&](Side side, Index item) { return lambda_on_line(side, item); }, by_name);
    pairing_.pair_renumbered([&](Side side, Index item) { return lambda_in_file(side, item); }, by_name);
    pair_stripped_functions(profiles_, groups_, pairing_);
    pairing_.pair_unique([&](Side side, Index item) { return identity(side, groups_[side][item].front()); });
    pairing_.pair_unique(by_name, [&](Index old_item, Index new_item) { return has_moved(old_item, new_item); });
    pair_by_shared_lines();
    return collect_pairs(pairing_, std::move(groups_));
  }

 private:
  using FileAndLine = std::pair<Index, uint32_t>;

  /// A function is its name and its file; without debug information, its name and its object.
  [[nodiscard]] std::string identity(Side side, Index entry) const {
    const Function& function = profiles_[side]->functions[entry];
    const std::string name = stable_name(*profiles_[side], entry);
    if (function.file != no_index) return fmt::format("{}\n{}", name, files_.pair_of[side][function.file]);
    return fmt::format("{}\n/{}", name, object_name_of(*profiles_[side], function));
  }

  [[nodiscard]] std::vector<std::vector<Index>> group_by_identity(Side side) const {
    return group_entries(profiles_[side]->functions.size(), [&](Index entry) { return identity(side, entry); });
  }

  [[nodiscard]] const Function& function(Side side, Index item) const {
    return profiles_[side]->functions[groups_[side][item].front()];
  }
  [[nodiscard]] std::string name(Side side, Index item) const {
    return stable_name(*profiles_[side], groups_[side][item].front());
  }
  [[nodiscard]] Index file(Side side, Index item) const { return files_.find(side, function(side, item).file); }

  [[nodiscard]] std::string lambda_in_file(Side side, Index item) const {
    const std::string unnumbered = without_lambda_numbers(name(side, item));
    return unnumbered.empty() ? "" : fmt::format("{}\n{}", unnumbered, file(side, item));
  }

  [[nodiscard]] std::string lambda_on_line(Side side, Index item) const {
    const std::string lambda = lambda_in_file(side, item);
    if (lambda.empty() || file(side, item) == no_index) return "";
    const uint32_t line = first_lines_[side][groups_[side][item].front()];
    const uint32_t counterpart = files_.texts[file(side, item)].counterpart(side, line);
    return counterpart == 0 ? "" : fmt::format("{}\n{}", lambda, side == old_side ? counterpart : line);
  }

  /// Whether two functions of one name in different files are the same one. If the old one is still in its old place,
  /// it has only ceased to run, and its namesake is another function.
  [[nodiscard]] bool has_moved(Index old_item, Index new_item) const {
    if (file(old_side, old_item) == no_index || file(new_side, new_item) == no_index) return true;
    return !is_in_both_versions(old_side, old_item) && !is_in_both_versions(new_side, new_item);
  }

  [[nodiscard]] bool is_in_both_versions(Side side, Index item) const {
    const PairedText& text = files_.texts[file(side, item)];
    const uint32_t line = function(side, item).line;
    const uint32_t counterpart = text.counterpart(side, line);
    return counterpart != 0 &&
           without_blanks(text.lines[side][line]) == without_blanks(text.lines[opposite(side)][counterpart]);
  }

  /// For each line, the unpaired function of that file that ran it; `no_index` if several did, as a template's
  /// instances do.
  [[nodiscard]] absl::flat_hash_map<FileAndLine, Index> single_owners(Side side) const {
    std::vector<Index> item_of(profiles_[side]->functions.size(), no_index);
    for (Index item = 0; item < groups_[side].size(); ++item) {
      if (!pairing_.is_single(side, item)) continue;
      for (const Index entry : groups_[side][item]) item_of[entry] = item;
    }
    absl::flat_hash_map<FileAndLine, Index> owners;
    for (const Frame& frame : profiles_[side]->frames) {
      const Index item = item_of[frame.function];
      if (item == no_index || frame.file == no_index || files_.find(side, frame.file) != file(side, item)) continue;
      if (frame.line == 0) continue;
      Index& owner = owners.try_emplace({file(side, item), frame.line}, item).first->second;
      if (owner != item) owner = no_index;
    }
    return owners;
  }

  /// A function that was renamed, or given other parameters, still has most of its lines.
  void pair_by_shared_lines() {
    const Sides<absl::flat_hash_map<FileAndLine, Index>> owners{single_owners(old_side), single_owners(new_side)};
    Sides<absl::flat_hash_map<Index, size_t>> lines_owned;
    for (const Side side : both_sides) {
      for (const auto& [place, item] : owners[side]) ++lines_owned[side][item];
    }
    absl::flat_hash_map<std::pair<Index, Index>, size_t> lines_shared;
    for (const auto& [place, old_item] : owners[old_side]) {
      const auto& [pair, line] = place;
      const auto other = owners[new_side].find(FileAndLine(pair, files_.texts[pair].counterpart(old_side, line)));
      if (old_item == no_index || other == owners[new_side].end() || other->second == no_index) continue;
      ++lines_shared[{old_item, other->second}];
    }
    for (const auto& [items, shared] : lines_shared) {
      const auto& [old_item, new_item] = items;
      if (2 * shared > std::max(lines_owned[old_side][old_item], lines_owned[new_side][new_item])) {
        pairing_.pair(old_item, new_item);
      }
    }
  }

  const ProfilePair& profiles_;
  const PairedFiles& files_;
  Sides<std::vector<uint32_t>> first_lines_;
  Sides<std::vector<std::vector<Index>>> groups_;
  Pairing pairing_;
};

}  // namespace

std::string object_name_of(const Profile& profile, const Function& function) {
  return std::string(function.object == no_index ? "" : object_name(profile.objects[function.object]));
}

Paired pair_functions(const ProfilePair& profiles, const PairedFiles& files) {
  return FunctionPairer(profiles, files).pair();
}

}  // namespace whittle
