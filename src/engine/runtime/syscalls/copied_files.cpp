#include "engine/runtime/syscalls/copied_files.h"

#include <unistd.h>

#include "engine/runtime/syscalls/machine_calls.h"
#include "engine/runtime/syscalls/paths.h"
#include "engine/runtime/syscalls/proc_files.h"
#include "engine/runtime/tasks/guarding.h"

namespace whittle::engine {
namespace {

void fill(Call& call, long copy, std::string_view content) {
  const LockedSpace space;
  std::optional<BorrowedLimit> room;
  if (call.process().limits.soft(RLIMIT_FSIZE) < content.size()) room.emplace(RLIMIT_FSIZE, content.size());
  kernel(SYS_pwrite64, copy, content.data(), content.size(), 0);
  kernel(SYS_ftruncate, copy, content.size());
}

long make_copy(Call& call, std::string original, std::string_view content) {
  const long copy = kernel(SYS_memfd_create, "proc", (flags_of_open(call) & O_CLOEXEC) != 0 ? MFD_CLOEXEC : 0);
  if (failed(copy)) return copy;
  fill(call, copy, content);
  call.opened = OpenFile{.kind = OpenFile::Kind::copy, .original = std::move(original)};
  return copy;
}

/// It closes the file, so that the copy can have its number.
std::string rewritten_content(Thread& thread, std::string_view path, long file, Rewrite rewrite) {
  std::optional<Unguarded> unguarded;
  if (base_name(path) == "maps") unguarded.emplace(thread, Footprint::everything());
  const std::string content = read_to_end(file);
  kernel(SYS_close, file);
  return rewrite(thread, content);
}

std::optional<std::string> present_content(Thread& thread, const std::string& path) {
  if (settings().hermetic) {
    if (auto content = machine_file_content(thread, path)) return content;
  }
  const Rewrite rewrite = rewrite_for(thread, path);
  if (rewrite == nullptr) return std::nullopt;
  const long file = kernel(SYS_open, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file == -ENOENT) return "";  // Its process has gone.
  return failed(file) ? std::nullopt : std::optional(rewritten_content(thread, path, file, rewrite));
}

/// For a call that is about to read its descriptor from the start. Does nothing unless that is a copy.
void renew_copy(Call& call) {
  std::string original;
  {
    const LockedFiles files(call.thread.files);
    const OpenFile* file = files->known(call.integer(0));
    if (file == nullptr || file->kind != OpenFile::Kind::copy) return;
    // grep and diff start again with a larger buffer. They go on with one listing, and do not find that buffer in it.
    if (base_name(file->original) == "maps" && !file->was_read_to_end) return;
    original = file->original;
  }
  // The number may have gone to one of the program's own files unseen, as by `io_uring`, and that must not be written.
  if (descriptor_path(call.integer(0)) != "/memfd:proc (deleted)") return;
  if (const auto content = present_content(call.thread, original)) fill(call, call.integer(0), *content);
}

}  // namespace

std::optional<long> open_copy(Call& call, const std::string& path) {
  const int flags = flags_of_open(call);
  if (const auto content = settings().hermetic ? machine_file_content(call.thread, path) : std::nullopt) {
    if ((flags & O_DIRECTORY) != 0) return -ENOTDIR;
    return (flags & O_ACCMODE) != O_RDONLY ? -EACCES : make_copy(call, path, *content);
  }
  const Rewrite rewrite = rewrite_for(call.thread, path);
  if (rewrite == nullptr) return std::nullopt;
  // The kernel's file is opened first, so that the program gets any error that it would have had.
  const long file = call.run();
  if (failed(file) || (flags & (O_PATH | O_WRONLY)) != 0) return file;
  std::string original = descriptor_path(file);  // It has a number in place of "self", which a child would misread.
  return make_copy(call, std::move(original), rewritten_content(call.thread, path, file, rewrite));
}

long read_copy(Call& call) {
  const bool has_offset = call.number != SYS_read && call.number != SYS_readv;
  if (has_offset && call[3] == 0) renew_copy(call);
  const long result = call.run();
  const LockedFiles files(call.thread.files);
  if (OpenFile* file = files->known(call.integer(0))) file->was_read_to_end |= result == 0;
  return result;
}

long seek_in_file(Call& call) {
  if (call[1] == 0 && call.integer(2) == SEEK_SET) renew_copy(call);
  return call.run();
}

}  // namespace whittle::engine
