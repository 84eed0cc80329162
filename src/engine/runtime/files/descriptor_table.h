#pragma once

// The runtime's counterpart of one of the kernel's tables of descriptors.
//
// A descriptor can arrive in many ways: by any path, from a parent outside the run, or over a socket. So the table does
// not try to learn what each is when it arrives. It asks the kernel when a descriptor is first used, and remembers the
// answer until the number is closed or given out again.

#include <map>
#include <set>

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/files/open_file.h"
#include "engine/runtime/system/parts.h"
#include "engine/runtime/system/shared.h"

namespace whittle::engine {

class DescriptorTable {
 public:
  OwnDescriptors own;

  /// Null where the descriptor is not open.
  OpenFile* find(int descriptor);
  /// Does not ask the kernel, so it is null too for a descriptor of which nothing has been learnt yet.
  OpenFile* known(int descriptor);

  /// The kernel has given this number to a file of which the runtime knows more than the kernel could tell it later.
  void add(int descriptor, OpenFile file);
  void duplicate(int from, int to);
  /// A process with memory of its own is about to share the kernel's table, and its changes will not be seen here.
  void expect_unseen_changes() { is_changed_unseen_ = true; }
  /// The numbers from `first` to `last` are closed, or have been given to new files.
  void forget(int first, int last);

  [[nodiscard]] const std::set<int>& timers() const { return timers_; }
  /// A descriptor that is always ready, for `epoll` to watch in place of a standard stream that it refuses.
  int stand_in_for(int stream);
  /// Moves the one of the runtime's own descriptors that has this number, which the program wants.
  void move_own(int descriptor);

  void carry_over(ExecArchive& archive);

 private:
  void set(int descriptor, Shared<OpenFile> file);

  std::map<int, Shared<OpenFile>> files_;
  std::set<int> timers_;
  std::map<int, int> stand_ins_;  ///< By the stream's descriptor.
  bool is_changed_unseen_ = false;
};

/// A thread's share in a table. Tables and their open files are touched, and their owners counted, only under the
/// descriptor lock.
class ThreadFiles : public KeptByFork {
 public:
  ThreadFiles() = default;
  ~ThreadFiles();
  ThreadFiles(const ThreadFiles&) = delete;
  ThreadFiles& operator=(const ThreadFiles&) = delete;

  /// For the first thread of a runtime.
  void start(OwnDescriptors own);
  void inherit(const ThreadFiles& parent, const Clone& clone);
  void carry_over(ExecArchive& archive);
  /// Follows the kernel in giving the current thread a table of its own.
  void unshare();

  /// They may be read without the lock: they change only when the program puts a file of its own in their place.
  [[nodiscard]] const OwnDescriptors& own() const { return table_->own; }

 private:
  friend class LockedFiles;
  Shared<DescriptorTable> table_;
};

/// The only way to a table, which holds the descriptor lock for as long as it lives.
class LockedFiles {
 public:
  explicit LockedFiles(const ThreadFiles& files) : table_(*files.table_) {}
  DescriptorTable* operator->() const { return &table_; }

 private:
  LockGuard guard_{descriptor_lock};
  DescriptorTable& table_;
};

}  // namespace whittle::engine
