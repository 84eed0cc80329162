#include "engine/runtime/files/descriptor_table.h"

#include <sys/stat.h>

#include <optional>

namespace whittle::engine {
namespace {

using Kind = OpenFile::Kind;

/// Nothing where the descriptor is not open. The descriptor lock is held, so this must not wait for a file server, as
/// `fstat` may. That is only for kernels and containers without `statx`.
std::optional<bool> is_random_device(int descriptor) {
  const auto is_random = [](mode_t mode, uint32_t major, uint32_t minor) {
    return S_ISCHR(mode) && major == 1 && (minor == 8 || minor == 9);
  };
  struct statx known{};
  const long result = kernel(SYS_statx, descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &known);
  if (result == 0) return is_random(known.stx_mode, known.stx_rdev_major, known.stx_rdev_minor);
  struct stat status{};
  if (kernel(SYS_fstat, descriptor, &status) == -EBADF) return std::nullopt;
  return is_random(status.st_mode, status.st_rdev >> 8, status.st_rdev & 0xff);
}

std::optional<Kind> ask_kernel_about(int descriptor) {
  const std::optional<bool> is_random = descriptor < 0 ? std::nullopt : is_random_device(descriptor);
  if (!is_random.has_value()) return std::nullopt;
  if (!*is_random) return Kind::ordinary;
  const long flags = kernel(SYS_fcntl, descriptor, F_GETFL);
  const bool is_readable = (flags & O_PATH) == 0 && (flags & O_ACCMODE) != O_WRONLY;
  return is_readable ? Kind::random_device : Kind::ordinary;
}

void carry(OpenFile& file, ExecArchive& archive) {
  auto& [kind, channel, server_port, timer, listing, listing_position, kernel_position, original, was_read_to_end,
         is_perf_map, unfinished_line] = file;
  archive.carry(kind, channel, server_port, timer, listing_position, kernel_position, was_read_to_end);
  archive.carry_all(listing);
  std::vector<char> path(original.begin(), original.end());
  archive.carry_all(path);
  original.assign(path.begin(), path.end());
}

}  // namespace

// ---- The table ----

OpenFile* DescriptorTable::known(int descriptor) {
  const auto found = files_.find(descriptor);
  return found == files_.end() ? nullptr : found->second.get();
}

OpenFile* DescriptorTable::find(int descriptor) {
  OpenFile* const file = known(descriptor);
  if (file != nullptr && !is_changed_unseen_) return file;
  const std::optional<Kind> kind = ask_kernel_about(descriptor);
  if (!kind) return nullptr;
  // The kernel can tell only whether it is a random device, so more exact knowledge is kept where that agrees.
  if (file == nullptr || (file->kind == Kind::random_device) != (kind == Kind::random_device)) add(descriptor, {*kind});
  return known(descriptor);
}

void DescriptorTable::set(int descriptor, Shared<OpenFile> file) {
  forget(descriptor, descriptor);
  if (file->kind == Kind::timer) timers_.insert(descriptor);
  files_.emplace(descriptor, std::move(file));
}

void DescriptorTable::add(int descriptor, OpenFile file) { set(descriptor, Shared(std::move(file))); }

void DescriptorTable::duplicate(int from, int to) {
  if (from == to) return;
  if (find(from) == nullptr) return forget(to, to);
  set(to, files_[from]);
}

void DescriptorTable::forget(int first, int last) {
  files_.erase(files_.lower_bound(first), files_.upper_bound(last));
  timers_.erase(timers_.lower_bound(first), timers_.upper_bound(last));
  const auto is_in_range = [&](int descriptor) { return descriptor >= first && descriptor <= last; };
  std::erase_if(stand_ins_, [&](const auto& pair) {
    const auto [stream, stand_in] = pair;
    if (is_in_range(stream) && !is_in_range(stand_in)) kernel(SYS_close, stand_in);
    return is_in_range(stream) || is_in_range(stand_in);
  });
}

int DescriptorTable::stand_in_for(int stream) {
  constexpr int out_of_the_way = 200;
  const auto [stand_in, is_new] = stand_ins_.try_emplace(stream);
  if (is_new) {
    // An event counter that nobody reads can always be read and written.
    const long counter = kernel(SYS_eventfd2, 1, O_CLOEXEC);
    stand_in->second = static_cast<int>(kernel(SYS_fcntl, counter, F_DUPFD_CLOEXEC, out_of_the_way));
    kernel(SYS_close, counter);
  }
  return stand_in->second;
}

// It goes to the next free number, or else as little further down as the program's limit requires.
void DescriptorTable::move_own(int descriptor) {
  if (!own.contains(descriptor)) return;
  int& moving = own.arena == descriptor ? own.arena : own.runtime;
  for (int lowest = descriptor + 1;; lowest = lowest * 7 / 8) {
    const long moved = kernel(SYS_fcntl, descriptor, F_DUPFD, lowest);
    if (!failed(moved)) {
      moving = static_cast<int>(moved);
      kernel(SYS_close, descriptor);
      return;
    }
    if (lowest == 0) refuse("the program uses every descriptor, and the engine needs two; raise `ulimit -n`");
  }
}

// Ordinary files are left out, as the kernel can tell the next runtime all about them. Stand-ins close at the exec.
void DescriptorTable::carry_over(ExecArchive& archive) {
  struct Surviving {
    int descriptor;
    int first_of_file;  ///< The lowest descriptor that shares its open file.
  };
  std::vector<Surviving> surviving;
  std::map<const OpenFile*, int> firsts;
  for (const auto& [descriptor, file] : files_) {
    if (file->kind == Kind::ordinary || kernel(SYS_fcntl, descriptor, F_GETFD) != 0) continue;
    surviving.push_back({descriptor, firsts.try_emplace(file.get(), descriptor).first->second});
  }
  archive.carry(own);
  archive.carry_all(surviving);
  for (const auto [descriptor, first_of_file] : surviving) {
    if (descriptor != first_of_file) {
      if (archive.is_restoring()) duplicate(first_of_file, descriptor);
    } else if (archive.is_restoring()) {
      OpenFile file;
      carry(file, archive);
      add(descriptor, std::move(file));
    } else {
      carry(*known(descriptor), archive);
    }
  }
}

// ---- A thread's share in it ----

ThreadFiles::~ThreadFiles() {
  const LockGuard guard(descriptor_lock);
  table_ = nullptr;
}

void ThreadFiles::start(OwnDescriptors own) {
  table_ = Shared(DescriptorTable());
  table_->own = own;
}

void ThreadFiles::inherit(const ThreadFiles& parent, const Clone& clone) {
  const LockGuard guard(descriptor_lock);
  table_ = clone.has(CLONE_FILES) ? parent.table_ : Shared(*parent.table_);
}

void ThreadFiles::carry_over(ExecArchive& archive) { LockedFiles(*this)->carry_over(archive); }

void ThreadFiles::unshare() {
  const LockGuard guard(descriptor_lock);
  table_ = Shared(*table_);
  Slot<SLOT_OWN_DESCRIPTORS>::set(as_word(&table_->own));
}

}  // namespace whittle::engine
