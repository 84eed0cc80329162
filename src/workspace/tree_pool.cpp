#include "workspace/tree_pool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <tuple>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

constexpr int max_slots = 1000;

/// Anyone may have made a folder of this name first, and what is in a tree gets run.
Path private_temporary_cache() {
  Path folder = temporary_directory() / fmt::format("whittle-cache-{}", geteuid());
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & 077) != 0) {
    throw could_not_measure("there is nowhere to build revisions, since {} is not private; set XDG_CACHE_HOME",
                            folder.string());
  }
  return folder;
}

/// A container's user often has no home, or one that cannot be written. A cache that the user has named is never left.
Path folder_for_trees() {
  const std::optional<Path> cache = cache_directory();
  if (!cache) return private_temporary_cache();
  std::error_code ignored;
  fs::create_directories(*cache, ignored);
  const char* const named = std::getenv("XDG_CACHE_HOME");
  const bool is_named = named != nullptr && *named == '/';
  return is_named || access(cache->c_str(), W_OK) == 0 ? *cache : private_temporary_cache();
}

Path pool_of(const Repository& repository) {
  return fs::weakly_canonical(folder_for_trees()) / "trees" /
         content_hash(repository.common_directory().string()).substr(0, 8);
}

Path slot_of(const Path& pool, int number) { return pool / fmt::format("{:03}", number); }

/// What this process has taken from one pool, oldest first.
struct Visits {
  std::vector<std::pair<TreeLabel, Path>> taken;

  /// The slot that must not be evicted for `wanted`, or an empty path.
  [[nodiscard]] Path spared_for(const TreeLabel& wanted) const {
    const auto is_other = [&](const auto& visit) { return visit.first != wanted; };
    const auto previous = std::find_if(taken.rbegin(), taken.rend(), is_other);
    if (previous == taken.rend()) return {};
    const bool is_second =
        std::ranges::all_of(taken, [&](const auto& visit) { return visit.first == previous->first; });
    const bool is_return = !std::ranges::all_of(taken, is_other);
    return is_second || is_return ? previous->second : Path();
  }
};

/// Higher is better. A tree of uncommitted edits is the least likely to be wanted again as it is.
auto merit_of(const Path& slot, const TreeLabel& held, const TreeLabel& wanted) {
  return std::tuple(held == wanted, held.recipe == wanted.recipe, held.source.starts_with(Revision::edited_prefix),
                    FileStamp::of(TreeRecord::file_in(slot)).modified_ns);
}

}  // namespace

// The lock file is beside the slot and is never deleted, so that all contenders lock the same one.
Slot::Slot(Path folder, bool wait) : folder_(std::move(folder)) {
  const Path path = folder_.string() + ".lock";
  Descriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock && TEMP_FAILURE_RETRY(flock(lock.get(), wait ? LOCK_EX : LOCK_EX | LOCK_NB)) == 0) {
    lock_ = std::move(lock);
  } else if (errno != EWOULDBLOCK) {
    throw could_not_measure("cannot lock {}: {}; set XDG_CACHE_HOME to a local folder that you can write to",
                            path.string(), errno_text());
  }
}

// Closing alone would leave it locked while another thread's child has a copy, between its fork and its exec.
Slot::~Slot() {
  if (lock_) flock(lock_.get(), LOCK_UN);
}

Slot Slot::take(const Repository& repository, const TreeLabel& wanted) {
  const Path pool = pool_of(repository);
  std::error_code reported_by_the_lock;
  fs::create_directories(pool, reported_by_the_lock);
  static std::mutex mutex;
  static std::map<Path, Visits> visits_by_pool;
  const std::scoped_lock one_thread(mutex);
  // Slots are locked to be looked at, and another process must not conclude from that that they are in use.
  const Slot one_process(pool / "choice", true);
  Visits& visits = visits_by_pool[pool];
  const Path spared = visits.spared_for(wanted);

  std::optional<Slot> best;
  decltype(merit_of({}, {}, {})) best_merit;
  for (int number = 0; number < max_slots; ++number) {
    if (!fs::exists(slot_of(pool, number))) continue;
    Slot slot(slot_of(pool, number));
    if (!slot.lock_) continue;
    const TreeLabel held = TreeLabel::load(slot.folder_);
    const auto merit = merit_of(slot.folder_, held, wanted);
    if ((slot.folder_ == spared && held != wanted) || (best && merit <= best_merit)) continue;
    best.emplace(std::move(slot));
    best_merit = merit;
  }
  for (int number = 0; !best; ++number) {
    if (number == max_slots) throw could_not_measure("all {} work trees are in use; use fewer --jobs", number);
    if (fs::exists(slot_of(pool, number))) continue;
    if (Slot slot(slot_of(pool, number)); slot.lock_) best.emplace(std::move(slot));
  }
  fs::create_directories(best->folder_);
  visits.taken.emplace_back(wanted, best->folder_);
  return std::move(*best);
}

size_t Slot::remove_all(const Repository& repository) {
  const Path pool = pool_of(repository);
  size_t removed = 0;
  for (int number = 0; number < max_slots; ++number) {
    if (!fs::exists(slot_of(pool, number))) continue;
    if (const Slot slot(slot_of(pool, number)); slot.lock_) {
      fs::remove(TreeRecord::file_in(slot.folder_));
      remove_tree(slot.folder_);
      ++removed;
    }
  }
  return removed;
}

Path Slot::first_folder(const Repository& repository) { return slot_of(pool_of(repository), 0); }

}  // namespace whittle
