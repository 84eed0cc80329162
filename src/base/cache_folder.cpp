#include "base/cache_folder.h"

#include <link.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <vector>

#include "base/bytes.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

std::string_view build_id_in(ByteReader notes, size_t alignment) {
  const auto take_padded = [&](size_t size, size_t after) {
    return notes.take(((after + size + alignment - 1) & -alignment) - after).substr(0, size);
  };
  while (notes.left() != 0) {
    const auto note = notes.fixed<ElfW(Nhdr)>();
    const std::string_view owner = take_padded(note.n_namesz, sizeof note);
    const std::string_view content = take_padded(note.n_descsz, 0);
    if (note.n_type == NT_GNU_BUILD_ID && owner.starts_with("GNU")) return content;
  }
  return {};
}

/// The first object that the loader lists is the program.
int find_build_id(dl_phdr_info* program, size_t /*size*/, void* result) {
  for (const ElfW(Phdr) & segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* start = reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
    *static_cast<std::string*>(result) +=
        build_id_in(ByteReader({start, segment.p_memsz}), std::max<size_t>(segment.p_align, 4));
  }
  return 1;
}

}  // namespace

const std::string& own_build_id() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(find_build_id, &found);
    return found;
  }();
  return id;
}

std::optional<Path> private_cache_folder(std::string_view name) {
  const char* off = std::getenv("WHITTLE_NO_CACHE");
  const std::optional<Path> base = cache_directory();
  if (!base || (off != nullptr && *off != '\0') || own_build_id().empty()) return std::nullopt;
  Path folder = *base / name;
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) {
    std::error_code ignored;
    fs::create_directories(*base, ignored);
    mkdir(folder.c_str(), 0700);
    if (stat(folder.c_str(), &status) != 0) return std::nullopt;
  }
  if (status.st_uid != geteuid() || (status.st_mode & 077) != 0) return std::nullopt;
  return folder;
}

bool is_known_by_status(int descriptor, SystemTime changed, SystemTime now) {
  // Two changes within one tick of the clock get the same time. And a store through a shared mapping sets the time only
  // if its page was clean, which the kernel makes it again after about half a minute.
  constexpr std::chrono::minutes time_to_settle{1};
  struct statfs system{};
  if (now - changed < time_to_settle || fstatfs(descriptor, &system) != 0) return false;
  // Other file systems may invent the time or the inode's number, learn of a change late, or never clean a page.
  switch (system.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
      return true;
    case OVERLAYFS_SUPER_MAGIC:  // A layer that is an image, as of squashfs, shows by times in whole seconds.
      return changed.time_since_epoch() % std::chrono::seconds(1) != std::chrono::seconds(0);
    default:
      return false;
  }
}

// Setting the time on every use would cost a write.
void note_use(int descriptor, const struct stat& status) {
  constexpr time_t step_seconds = 600;
  if (time(nullptr) - status.st_mtime > step_seconds) futimens(descriptor, nullptr);
}

void drop_least_used(const Path& folder, FolderLimits limits) {
  std::vector<std::tuple<int64_t, int64_t, uintmax_t, Path>> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error)) {
    struct stat status{};
    if (stat(entry->path().c_str(), &status) == 0)
      files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, entry->path());
  }
  std::ranges::sort(files, std::greater());
  uintmax_t total = 0;
  size_t count = 0;
  for (const auto& [seconds, nanoseconds, size, path] : files) {
    total += size;
    ++count;
    if (count > limits.files || total > limits.bytes) unlink(path.c_str());
  }
}

}  // namespace whittle
