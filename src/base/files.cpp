#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdlib>

#include "base/descriptor.h"
#include "base/error.h"

namespace whittle {
namespace {

[[noreturn]] void fail_to_write(const Path& path, int cause) {
  const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw bad_input("cannot write {}: {}; {}", path.string(), errno_text(cause),
                  full ? "free some space or write it elsewhere" : "choose a path in a folder that you can write to");
}

/// The descriptor of ours that `path` names. Where that is a file, replacing it would lose what else goes there.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const size_t slash = path.rfind('/');
  if (path.substr(0, slash) != "/dev/fd" && path.substr(0, slash) != "/proc/self/fd") return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(path.begin() + slash + 1, path.end(), number);
  return error == std::errc() && end == path.end() ? std::optional(number) : std::nullopt;
}

bool is_stream(const Path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/// A new file beside its destination, removed unless it is committed.
class Replacement {
 public:
  explicit Replacement(const Path& path) : shown_(path), destination_(path) {
    std::error_code error;
    std::filesystem::file_status status = std::filesystem::symlink_status(path, error);
    if (is_symlink(status)) {
      if (Path resolved = std::filesystem::canonical(path, error); !error) destination_ = std::move(resolved);
      status = std::filesystem::status(destination_, error);
    }
    if (is_directory(status)) fail_to_write(shown_, EISDIR);
    static std::atomic<unsigned> serial;
    do {
      temporary_ = destination_.parent_path() / fmt::format(".whittle-{}-{}.tmp", getpid(), serial++);
      file_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    } while (!file_ && errno == EEXIST);
    if (!file_) fail_to_write(shown_, errno);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  void write(std::string_view content) {
    if (!write_all(file_.get(), content)) fail_to_write(shown_, errno);
  }

  void commit() {
    if (struct stat earlier{}; stat(destination_.c_str(), &earlier) == 0) fchmod(file_.get(), earlier.st_mode & 0777);
    if (close(file_.release()) != 0 || rename(temporary_.c_str(), destination_.c_str()) != 0) {
      fail_to_write(shown_, errno);
    }
    temporary_.clear();
  }

 private:
  Path shown_;
  Path destination_;
  Path temporary_;
  Descriptor file_;
};

}  // namespace

std::optional<std::string> try_read_file(const Path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return std::nullopt;
  // One spare byte finds the end without growing; pipes and /proc report no size and grow.
  std::string content(std::max<size_t>(static_cast<size_t>(status.st_size) + 1, 4096), '\0');
  size_t filled = 0;
  while (true) {
    if (filled == content.size()) content.resize(2 * filled);
    const ssize_t got = read(file.get(), content.data() + filled, content.size() - filled);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return std::nullopt;
    if (got > 0) filled += static_cast<size_t>(got);
  }
  content.resize(filled);
  return content;
}

std::string read_file(const Path& path) {
  if (auto content = try_read_file(path)) return std::move(*content);
  throw bad_input("cannot read {}: {}; check the path", path.string(), errno_text());
}

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(static_cast<size_t>(written));
  }
  return true;
}

void write_file_atomically(const Path& path, std::string_view content) {
  stream_file_atomically(path, [&](const TextSink& write) { write(content); });
}

void stream_file_atomically(const Path& path, const std::function<void(const TextSink&)>& produce) {
  const auto write_in_place = [&](int descriptor) {
    produce([&](std::string_view piece) {
      if (!write_all(descriptor, piece)) fail_to_write(path, errno);
    });
  };
  if (const std::optional<int> descriptor = descriptor_named(path.native())) return write_in_place(*descriptor);
  if (is_stream(path)) {
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream) fail_to_write(path, errno);
    return write_in_place(stream.get());
  }
  Replacement replacement(path);
  produce([&](std::string_view piece) { replacement.write(piece); });
  replacement.commit();
}

void check_writable(const Path& path) {
  if (const std::optional<int> descriptor = descriptor_named(path.native())) {
    const int flags = fcntl(*descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) fail_to_write(path, EBADF);
  } else if (!is_stream(path)) {
    Replacement(path).write("\n");  // One byte finds a full disk.
  } else if (access(path.c_str(), W_OK) != 0) {
    fail_to_write(path, errno);
  }
}

bool is_packaged(std::string_view path) {
  if (path.starts_with("/usr/")) path.remove_prefix(4);
  constexpr std::array folders{"/bin/", "/sbin/", "/lib/", "/lib64/", "/libexec/", "/include/", "/share/"};
  return std::ranges::any_of(folders, [&](const char* folder) { return path.starts_with(folder); });
}

Path temporary_directory() {
  std::error_code error;
  const Path folder = std::filesystem::temp_directory_path(error);
  if (!error) return std::filesystem::absolute(folder);
  const char* named = std::getenv("TMPDIR");
  throw could_not_measure("cannot keep temporary files{}: {}; set TMPDIR to a folder that exists",
                          named == nullptr ? "" : fmt::format(" in TMPDIR={}", named), error.message());
}

std::optional<Path> cache_directory() {
  if (const char* base = std::getenv("XDG_CACHE_HOME"); base != nullptr && *base == '/') return Path(base) / "whittle";
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') return Path(home) / ".cache/whittle";
  return std::nullopt;
}

}  // namespace whittle
