#include "project/store/disk.h"

#include <fcntl.h>

#include "project/store/state_directory.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

class RealDisk : public Disk {
 public:
  std::optional<std::string> read(const Path& file) override { return try_read_file(file); }

  std::optional<std::chrono::seconds> age(const Path& file) override {
    std::error_code error;
    const fs::file_time_type written = fs::last_write_time(file, error);
    if (error) return std::nullopt;
    return std::chrono::floor<std::chrono::seconds>(fs::file_time_type::clock::now() - written);
  }

  std::optional<std::vector<Path>> list(const Path& folder) override {
    std::error_code error;
    const fs::directory_iterator entries(folder, error);
    if (error) return std::nullopt;
    return std::vector<Path>(entries, fs::directory_iterator());
  }

  void prepare(const Path& folder) override {
    // A store in its usual place, `.whittle/store/LAYOUT`, must not show in `git status`.
    if (const Path state = folder.parent_path().parent_path(); state.filename() == ".whittle") {
      create_state_directory(state);
    }
    std::error_code reported_below;
    fs::create_directories(folder, reported_below);
    check_writable(folder / "next.json");
  }

  void write(const Path& file, std::string_view content) override {
    fs::create_directories(file.parent_path());
    write_file_atomically(file, content);
  }

  uintmax_t remove(const Path& path) override {
    std::error_code no_regular_file;
    const uintmax_t bytes = fs::file_size(path, no_regular_file);
    if (!no_regular_file) return fs::remove(path) ? bytes : 0;
    rmdir(path.c_str());
    return 0;
  }

  /// A failure is ignored: where the file system has no locks, the worst that can happen is that work is done twice.
  Descriptor lock_byte(const Path& file, off_t offset) override {
    Descriptor locked(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
    TEMP_FAILURE_RETRY(fcntl(locked.get(), F_OFD_SETLKW, &byte));
    return locked;
  }
};

}  // namespace

Disk& real_disk() {
  static RealDisk disk;
  return disk;
}

}  // namespace whittle
