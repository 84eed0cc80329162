#include "workspace/checkout.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "workspace/manifest.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

/// Makes the folders of `relative` real ones: a file in their place would be in the way, and a link could lead outside.
void make_folders(const Path& top, const Path& relative) {
  Path folder = top;
  for (const Path& part : relative) {
    folder /= part;
    if (fs::is_directory(fs::symlink_status(folder))) continue;
    fs::remove(folder);
    fs::create_directory(folder);
  }
}

void write_if_different(const Path& path, const std::string& content) {
  if (try_read_file(path) != content) write_file_atomically(path, content);
}

bool has_commit(const Path& git_directory, const std::string& commit) {
  return fs::exists(git_directory / "HEAD") &&
         git_answer(git_directory, {"--git-dir=.", "--work-tree=.", "cat-file", "-e", commit + "^{commit}"});
}

/// A checkout fetches what a partial clone lacks, but could not follow such a path from its own folder.
bool is_partial_clone_of_relative_path(const Path& top) {
  return git_answer(top, {"config", "--get-regexp", R"(^remote\..*\.promisor$)"}) &&
         git_answer(top, {"config", "--get-regexp", R"(^remote\..*\.url$)", "^[^/:][^:]*$"});
}

/// A diff's statistics need the content of every file, and git fetches those that it lacks in one request.
void fetch_missing_files(const Path& top, const std::string& commit) {
  const std::string empty_tree = git(top, {"hash-object", "-t", "tree", "/dev/null"});
  git(top, {"diff-tree", "-r", "--shortstat", empty_tree, commit});
}

/// Where a repository's objects come from.
struct Source {
  Path git_directory;
  std::string url;  ///< Empty unless we cloned it ourselves.
};

/// A submodule's URL that starts with `./` or `../` is relative to that of its parent.
std::string resolve_url(const Source& parent, std::string url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return url;
  std::string base = parent.url;
  if (base.empty()) {
    base =
        git_answer(parent.git_directory, {"config", "remote.origin.url"}).value_or(parent.git_directory.parent_path());
  }
  if (base.ends_with('/')) base.pop_back();
  char separator = '/';
  if (url.starts_with("./")) url.erase(0, 2);
  for (; url.starts_with("../"); url.erase(0, 3)) {
    const size_t last = base.find_last_of("/:");
    if (last == std::string::npos) break;
    separator = base[last];
    base.erase(last);
  }
  return base + separator + url;
}

class Checkout {
 public:
  Checkout(const Repository& repository, Path destination, Path records)
      : repository_(repository), destination_(std::move(destination)), records_(std::move(records)) {}

  /// `place` is empty for the outermost repository, and otherwise the submodule's path from there.
  void check_out(const Source& source, const Path& place, const std::string& commit) {
    const Path tree = destination_ / place;
    const Path private_git = records_ / ("git-" + content_hash(place.string()).substr(0, 12));
    make_folders(destination_, place);
    fs::create_directories(private_git);
    // We hold the work tree's lock, so a lock on its index can only have been left by a kill.
    fs::remove(private_git / "index.lock");
    if (!fs::exists(tree / ".git")) fs::remove(private_git / "index");
    write_if_different(private_git / "commondir", source.git_directory.string() + '\n');
    write_if_different(tree / ".git", "gitdir: " + private_git.string() + '\n');
    set_head(source, tree, private_git, commit);

    const auto read_tree = [&] {
      git(tree,
          {"--work-tree=.", "read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", commit});
    };
    const auto earlier = submodules(tree);
    read_tree();
    const auto current = submodules(tree);
    for (const auto& [path, earlier_commit] : earlier) {
      if (current.contains(path)) continue;
      remove_tree(tree / path);
      read_tree();  // Ordinary files may have taken its place.
    }
    for (const auto& [path, submodule_commit] : current) check_out_submodule(source, place, path, submodule_commit);
  }

  std::vector<std::string> warnings;

 private:
  static void set_head(const Source& source, const Path& tree, const Path& private_git, const std::string& commit) {
    remove_tree(private_git / "reftable");
    if (!fs::exists(source.git_directory / "reftable")) {
      write_if_different(private_git / "HEAD", commit + '\n');
      return;
    }
    // With reftable the file is only a marker, and a work tree's HEAD is in a stack of tables of its own.
    write_if_different(private_git / "HEAD", "ref: refs/heads/.invalid\n");
    fs::create_directory(private_git / "reftable");
    git(tree, {"update-ref", "--no-deref", "HEAD", commit});
  }

  /// The commit of each submodule, by its path.
  static std::map<Path, std::string> submodules(const Path& tree) {
    std::map<Path, std::string> commits;
    if (!fs::exists(tree / ".gitmodules")) return commits;
    // Entries are "MODE OBJECT STAGE\tPATH".
    for (const std::string& entry : pieces(git(tree, {"--work-tree=.", "ls-files", "-z", "--stage"}), '\0')) {
      if (entry.starts_with(submodule_mode)) commits.emplace(entry.substr(entry.find('\t') + 1), pieces(entry, ' ')[1]);
    }
    return commits;
  }

  /// The submodule's name in .gitmodules.
  static std::string name_of(const Path& tree, const Path& path) {
    const auto entries =
        git_answer(tree, {"config", "-z", "-f", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"});
    constexpr std::string_view prefix = "submodule.";
    const std::string suffix = ".path\n" + path.string();
    for (const std::string& entry : pieces(entries.value_or(""), '\0')) {
      if (entry.ends_with(suffix)) return entry.substr(prefix.size(), entry.size() - prefix.size() - suffix.size());
    }
    return path;
  }

  void check_out_submodule(const Source& parent, const Path& place, const Path& path, const std::string& commit) {
    const Path tree = destination_ / place;
    const std::string name = name_of(tree, path);
    const auto setting = [&](std::string_view key) {
      return git_answer(tree, {"config", "-f", ".gitmodules", fmt::format("submodule.{}.{}", name, key)});
    };
    std::optional<Source> source = users_copy(parent, place / path, name, commit);
    const auto url = source || setting("update") == "none" ? std::nullopt : setting("url");
    if (url) source = fetched_copy(resolve_url(parent, *url), commit);
    if (source) {
      check_out(*source, place / path, commit);
      return;
    }
    remove_tree(tree / path);
    make_folders(tree, path);
    if (!url) return;
    warnings.push_back(fmt::format(
        "submodule {} was left empty, since its commit {} is not here and could not be fetched; run `git submodule "
        "update --init --recursive`, or fetch that commit inside it",
        (place / path).string(), short_id(commit)));
  }

  /// The user's own clone of a submodule is preferred, since it also has commits that were never pushed.
  [[nodiscard]] std::optional<Source> users_copy(const Source& parent, const Path& place, const std::string& name,
                                                 const std::string& commit) const {
    std::vector<Path> candidates;
    if (const Path users = repository_.top() / place; fs::exists(users / ".git")) {
      candidates.push_back(Repository(users).common_directory());
    }
    candidates.push_back(parent.git_directory / "modules" / name);
    const auto found = std::ranges::find_if(candidates, [&](const Path& path) { return has_commit(path, commit); });
    return found == candidates.end() ? std::nullopt : std::optional(Source{*found});
  }

  [[nodiscard]] std::optional<Source> fetched_copy(const std::string& url, const std::string& commit) const {
    const Path clone = records_ / ("clone-" + content_hash(url).substr(0, 12));
    if (has_commit(clone, commit)) return Source{clone, url};
    constexpr size_t sha256_digits = 64;
    const std::string format = commit.size() == sha256_digits ? "sha256" : "sha1";
    // An old git knows neither the option nor any format but SHA-1.
    if (!git_answer(records_, {"init", "--quiet", "--bare", "--object-format=" + format, clone})) {
      git(records_, {"init", "--quiet", "--bare", clone});
    }
    // The branches are tried first, since not every server lets a client ask for a commit by its name.
    for (const std::string& wanted : {std::string("+refs/heads/*:refs/heads/*"), commit}) {
      try_git(clone, {"--git-dir=.", "fetch", "--quiet", "--tags", "--", url, wanted});
      if (has_commit(clone, commit)) return Source{clone, url};
    }
    return std::nullopt;
  }

  const Repository& repository_;
  Path destination_;
  Path records_;
};

}  // namespace

std::vector<std::string> check_out_commits(const Repository& repository, const Revision& revision,
                                           const Path& destination, const Path& records) {
  if (is_partial_clone_of_relative_path(repository.top())) fetch_missing_files(repository.top(), revision.commit);
  Checkout checkout(repository, destination, records);
  checkout.check_out({repository.common_directory()}, {}, revision.commit);
  for (const auto& [place, commit] : revision.submodule_commits) {
    checkout.check_out({Repository(repository.top() / place).common_directory()}, place, commit);
  }
  return std::move(checkout.warnings);
}

void lay_edits(const Repository& repository, const std::vector<Edit>& edits, const Path& destination) {
  std::multimap<fs::file_time_type, const Edit*> by_age;
  for (const Edit& edit : edits) {
    // A deleted file gets the earliest time, so that it makes way for the rest.
    std::error_code error;
    const auto time = fs::last_write_time(repository.top() / edit.path, error);
    by_age.emplace(edit.fingerprint.empty() ? fs::file_time_type::min() : time, &edit);
  }
  for (const auto& [time, edit] : by_age) {
    const Path copy = destination / edit->path;
    make_folders(destination, edit->path.parent_path());
    remove_tree(copy);
    if (edit->fingerprint.empty()) continue;
    std::error_code error;
    fs::copy(repository.top() / edit->path, copy, fs::copy_options::copy_symlinks, error);
    if (error) throw could_not_measure("cannot copy {} to {}: {}", edit->path.string(), copy.string(), error.message());
    // A log may have grown since, not least by what we print ourselves.
    if (!fs::is_symlink(copy) && fs::file_size(copy) > edit->bytes) fs::resize_file(copy, edit->bytes);
    if (file_fingerprint(copy) != edit->fingerprint) {
      throw could_not_measure("{} changed while it was being measured; run again, or have git ignore it",
                              edit->path.string());
    }
  }
}

}  // namespace whittle
