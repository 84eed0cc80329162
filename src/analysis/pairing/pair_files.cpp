#include "analysis/pairing/pair_files.h"

#include <algorithm>
#include <map>

#include "analysis/pairing/stable_name.h"
#include "base/files.h"

namespace whittle {
namespace {

/// Paths are compared by at most this many of their last components.
constexpr size_t longest_path_ending = 16;

std::string normal_path(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return Path(path).lexically_normal();
}

/// The rest of `path` below `folder`, or nothing.
std::string path_below(const std::string& path, const std::string& folder) {
  if (!folder.starts_with('/') || folder.size() == 1) return "";
  const std::string prefix = normal_path(folder + '/');
  return path.starts_with(prefix) ? path.substr(prefix.size()) : "";
}

/// The last `parts` components, or nothing where there are fewer.
std::string path_ending(const std::string& path, size_t parts) {
  for (size_t at = path.size(); at > 0; --at) {
    if (path[at - 1] == '/' && --parts == 0) return path.substr(at);
  }
  return parts == 1 ? path : "";
}

bool is_mostly_the_same(const SourceFile& before, const SourceFile& after) {
  const SourceLines old_lines(*before.text);
  const SourceLines new_lines(*after.text);
  const auto lost = std::ranges::count(align_lines(old_lines, new_lines).new_of_old, 0) - 1;
  return 2 * (old_lines.size() - lost) >= std::min(old_lines.size(), new_lines.size());
}

class FilePairer {
 public:
  explicit FilePairer(const ProfilePair& profiles)
      : profiles_(profiles),
        groups_{group_by_path(*profiles[old_side]), group_by_path(*profiles[new_side])},
        pairing_(groups_[old_side].size(), groups_[new_side].size()) {}

  Paired pair() && {
    pairing_.pair_unique([&](Side side, Index item) { return path(side, item); });
    for (size_t parts = longest_path_ending; parts >= 2; --parts) pair_by_ending(parts);
    pairing_.pair_unique(
        [&](Side side, Index item) { return path_below(path(side, item), file(side, item).build_directory); });
    pair_by_ending(1);
    pairing_.pair_unique([&](Side side, Index item) { return file(side, item).text.value_or(""); });
    pair_by_shared_functions();
    return collect_pairs(pairing_, std::move(groups_));
  }

 private:
  static std::vector<std::vector<Index>> group_by_path(const Profile& profile) {
    return group_entries(profile.files.size(), [&](Index file) { return normal_path(profile.files[file].path); });
  }

  [[nodiscard]] const SourceFile& file(Side side, Index item) const {
    return profiles_[side]->files[groups_[side][item].front()];
  }
  [[nodiscard]] std::string path(Side side, Index item) const { return normal_path(file(side, item).path); }

  void pair_by_ending(size_t parts) {
    pairing_.pair_unique([&](Side side, Index item) { return path_ending(path(side, item), parts); });
  }

  /// Finds files that were both renamed and edited. Each function that has moved from one unpaired file to another is a
  /// vote for pairing the two.
  void pair_by_shared_functions() {
    Sides<std::vector<Index>> item_of_file;
    for (const Side side : both_sides) {
      item_of_file[side].assign(profiles_[side]->files.size(), no_index);
      for (Index item = 0; item < groups_[side].size(); ++item) {
        if (!pairing_.is_single(side, item)) continue;
        for (const Index entry : groups_[side][item]) item_of_file[side][entry] = item;
      }
    }
    const auto item_of = [&](Side side, Index function) {
      const Index entry = profiles_[side]->functions[function].file;
      return entry == no_index ? no_index : item_of_file[side][entry];
    };
    const auto name = [&](Side side, Index function) {
      return item_of(side, function) == no_index ? "" : stable_name(*profiles_[side], function);
    };
    std::map<Sides<Index>, size_t> votes;
    const Pairing functions(profiles_[old_side]->functions.size(), profiles_[new_side]->functions.size());
    for (const auto& namesakes : functions.groups(name)) {
      const Sides<Index> items{item_of(old_side, namesakes[old_side][0]), item_of(new_side, namesakes[new_side][0])};
      const auto in_one_file = [&](Side side) {
        return std::ranges::all_of(namesakes[side], [&](Index other) { return item_of(side, other) == items[side]; });
      };
      if (std::ranges::all_of(both_sides, in_one_file)) ++votes[items];
    }
    pair_by_majority(votes);
  }

  void pair_by_majority(const std::map<Sides<Index>, size_t>& votes) {
    Sides<std::map<Index, size_t>> cast;
    for (const auto& [items, count] : votes) {
      for (const Side side : both_sides) cast[side][items[side]] += count;
    }
    for (const auto& [items, count] : votes) {
      if (2 * count <= std::max(cast[old_side][items[old_side]], cast[new_side][items[new_side]])) continue;
      const SourceFile& before = file(old_side, items[old_side]);
      const SourceFile& after = file(new_side, items[new_side]);
      if (!before.text || !after.text || is_mostly_the_same(before, after)) {
        pairing_.pair(items[old_side], items[new_side]);
      }
    }
  }

  const ProfilePair& profiles_;
  Sides<std::vector<std::vector<Index>>> groups_;
  Pairing pairing_;
};

/// A foreign profile has no directory and no snapshot: its source is whatever is on disk now. Where two of them name
/// the same path, equal text is no sign that nothing was edited.
bool is_one_file_read_twice(const ProfilePair& profiles, const Paired& files, Index pair) {
  const auto path = [&](Side side) { return profiles[side]->files[files.first(pair, side)].path; };
  const auto is_foreign = [&](Side side) { return profiles[side]->directory.empty(); };
  return std::ranges::all_of(both_sides, is_foreign) && path(old_side) == path(new_side);
}

}  // namespace

PairedFiles pair_files(const ProfilePair& profiles) {
  PairedFiles files{FilePairer(profiles).pair(), {}};
  for (Index pair = 0; pair < files.members.size(); ++pair) {
    PairedText& text = files.texts.emplace_back();
    bool alignable = true;
    for (const Side side : both_sides) {
      const Index file = files.first(pair, side);
      text.lines[side] = SourceLines(*profiles[side], file);
      alignable = alignable && text.lines[side].size() > 0 && !profiles[side]->files[file].stale;
    }
    if (alignable && !is_one_file_read_twice(profiles, files, pair)) {
      text.alignment = align_lines(text.lines[old_side], text.lines[new_side]);
    }
  }
  return files;
}

std::vector<std::string> checkout_paths(const Profile& profile) {
  std::vector<std::string> full;
  std::vector<std::string> paths;
  for (const SourceFile& file : profile.files) {
    full.push_back(Path(file.path).lexically_normal());
    paths.push_back(path_below(full.back(), file.build_directory));
  }
  // Under a recursive make, a/main.c and b/main.c are both main.c to their compilers.
  for (const auto& namesakes : group_entries(paths.size(), [&](Index file) { return paths[file]; })) {
    const bool one_file = std::ranges::all_of(namesakes, [&](Index file) { return full[file] == full[namesakes[0]]; });
    for (const Index file : namesakes) {
      if (!one_file || paths[file].empty()) paths[file] = path_below(full[file], profile.directory);
      if (paths[file].empty()) paths[file] = full[file];
    }
  }
  return paths;
}

}  // namespace whittle
