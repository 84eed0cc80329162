#include "engine/runtime/lifecycle/executable.h"

#include <sys/stat.h>
#include <unistd.h>

#include "engine/runtime/memory/images.h"
#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {
namespace {

constexpr int most_interpreters = 5;
constexpr size_t longest_first_line = 255;

/// Returns an error, or else 0 and the file's `status`.
long check_runnable(int directory, const std::string& path, int flags, struct stat& status) {
  if (const long result = kernel(SYS_newfstatat, directory, path.c_str(), &status, flags); failed(result))
    return result;
  if (S_ISLNK(status.st_mode)) return -ELOOP;
  if (!S_ISREG(status.st_mode)) return -EACCES;
  const long result = kernel(SYS_faccessat2, directory, path.c_str(), X_OK, flags | AT_EACCESS);
  // Kernels before 5.8 lack that call, and older containers forbid it.
  return result == -ENOSYS || result == -EPERM ? kernel(SYS_faccessat, directory, path.c_str(), X_OK) : result;
}

/// Without /proc, only a descriptor that can itself be read will do. Its copy shares the program's offset in the file.
long open_again(int descriptor) {
  const long opened = kernel(SYS_open, text("/proc/thread-self/fd/", descriptor).c_str(), O_RDONLY | O_CLOEXEC);
  if (opened != -ENOENT || (kernel(SYS_fcntl, descriptor, F_GETFL) & (O_PATH | O_ACCMODE)) != O_RDONLY) return opened;
  return kernel(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, 0);
}

bool gains_privilege(long descriptor, const struct stat& status) {
  const long user = kernel(SYS_geteuid);
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != user) return true;
  if ((status.st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) && status.st_gid != kernel(SYS_getegid))
    return true;
  return user != 0 && kernel(SYS_fgetxattr, descriptor, "security.capability", nullptr, 0) > 0;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// The words of a `#!` line: the interpreter, and at most one argument.
std::vector<std::string> script_words(std::string_view head) {
  const std::string_view line = trimmed(head.substr(2, head.find_first_of(std::string_view("\n\0", 2)) - 2));
  if (line.empty()) return {};
  const size_t gap = line.find_first_of(" \t");
  if (gap == std::string_view::npos) return {std::string(line)};
  return {std::string(line.substr(0, gap)), std::string(trimmed(line.substr(gap)))};
}

Executable check_elf(long descriptor, const struct stat& status, std::string_view head) {
  if (!head.starts_with(ELFMAG)) return {.error = -ENOEXEC, .obstacle = "is neither an ELF file nor a script"};
  if (head.size() > EI_CLASS && head[EI_CLASS] == ELFCLASS32) return {.obstacle = "is a 32-bit program"};
  const std::optional<ElfHeaders> elf = read_elf_headers(descriptor);
  if (!elf) return {.obstacle = "is damaged, or not a program for x86-64"};
  for (const Elf64_Phdr& segment : elf->segments) {
    if (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > static_cast<uint64_t>(status.st_size))
      return {.obstacle = "is cut short"};
  }
  if (gains_privilege(descriptor, status)) return {.obstacle = "is setuid, setgid or has capabilities"};
  if (const std::string loader = interpreter_path(descriptor); !loader.empty()) {
    struct stat loader_status{};
    if (const long result = check_runnable(AT_FDCWD, loader, 0, loader_status); failed(result))
      return {.error = result};
  }
  return {descriptor};
}

}  // namespace

std::string interpreter_path(long descriptor) {
  for (const Elf64_Phdr& segment : read_elf_headers(descriptor).value_or(ElfHeaders{}).segments) {
    if (segment.p_type != PT_INTERP) continue;
    std::array<char, 4096> path{};
    kernel(SYS_pread64, descriptor, path.data(), std::min(segment.p_filesz, path.size() - 1), segment.p_offset);
    return path.data();
  }
  return {};
}

Executable open_executable(int directory, const std::string& first_path, int flags, std::string name,
                           std::vector<std::string>& arguments) {
  std::string path = first_path;
  for (int depth = 0; depth <= most_interpreters; ++depth) {
    struct stat status{};
    if (const long result = check_runnable(directory, path, flags, status); failed(result)) return {.error = result};
    const long descriptor =
        path.empty() ? open_again(directory) : kernel(SYS_openat, directory, path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor == -EMFILE) return {.obstacle = std::string(too_few_descriptors)};
    if (failed(descriptor)) return {.obstacle = "cannot be read"};
    std::array<char, longest_first_line> bytes;
    const long size = kernel(SYS_pread64, descriptor, bytes.data(), bytes.size(), 0);
    const std::string_view head(bytes.data(), std::max(0L, size));
    if (!head.starts_with("#!")) {
      Executable result = check_elf(descriptor, status, head);
      if (result.descriptor < 0) kernel(SYS_close, descriptor);
      return result;
    }
    kernel(SYS_close, descriptor);
    const std::vector<std::string> words = script_words(head);
    if (words.empty()) return {.error = -ENOEXEC};
    arguments.front() = name;
    arguments.insert(arguments.begin(), words.begin(), words.end());
    path = words.front();
    name = path;
    directory = AT_FDCWD;
    flags = 0;
  }
  return {.error = -ELOOP};
}

}  // namespace whittle::engine
