#include "engine/launcher/runtime_file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <utility>

namespace whittle::launcher {
namespace {

Path find_runtime() {
  std::error_code error;
  const Path folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  if (error) throw could_not_measure("the engine needs /proc, and /proc/self/exe gives: {}; mount it", error.message());
  for (const Path& path : {folder / "whittle-runtime", folder.parent_path() / "libexec/whittle/whittle-runtime"}) {
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  throw could_not_measure("whittle-runtime is in neither {0} nor {0}/../libexec/whittle; install whittle again",
                          folder.string());
}

}  // namespace

RuntimeFile::RuntimeFile() : path_(find_runtime()), file_(open(path_.c_str(), O_PATH | O_CLOEXEC)) {
  if (!file_) throw could_not_measure("cannot open {}: {}; raise `ulimit -n`", path_.string(), errno_text());
  check_headers();
}

// The kernel runs a file that is cut short, with zeros for the rest of its last page. It could then count wrongly.
void RuntimeFile::check_headers() const {
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return;  // It may still be executed.
  Elf64_Ehdr header{};
  struct stat status{};
  if (pread(file.get(), &header, sizeof header, 0) != sizeof header || fstat(file.get(), &status) != 0 ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_X86_64) {
    throw could_not_measure("{} is not a program for x86-64; install whittle again", path_.string());
  }
  // The table of sections comes last.
  if (std::cmp_greater(header.e_shoff + (uint64_t{header.e_shnum} * header.e_shentsize), status.st_size)) {
    throw could_not_measure("{} is cut short; make room on the disk, and install whittle again", path_.string());
  }
}

void RuntimeFile::throw_if_it_caused(int error_number) const {
  if (error_number == EACCES && faccessat(AT_FDCWD, path_.c_str(), X_OK, AT_EACCESS) != 0) {
    throw could_not_measure("{} may not be executed; use `chmod +x` on it, or move whittle off a `noexec` mount",
                            path_.string());
  }
  if (error_number == ENOEXEC || error_number == ELIBBAD || error_number == ENOENT) {
    throw could_not_measure("cannot start {}: {}; install whittle again", path_.string(), errno_text(error_number));
  }
}

Error RuntimeFile::early_end(const Ending& ending) const {
  return could_not_measure(
      "{} {} before it started the program; remove any tight `ulimit`, or else install whittle again, since that "
      "file is damaged or from another release",
      path_.string(), ending.text());
}

}  // namespace whittle::launcher
