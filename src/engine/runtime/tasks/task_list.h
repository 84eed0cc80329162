#pragma once

#include <memory>
#include <vector>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// The processes and threads that share an address space.
class TaskList : public EndedByExec {
 public:
  /// The lock owner of a runtime that has no Thread yet.
  static constexpr uint32_t first_lock_owner = 1;

  /// Only the thread that forked is left. The others may have been in the middle of anything, so their memory is
  /// neither freed nor used again.
  void after_fork(const Clone& clone);

  Process& add_process(const Process& like);
  /// A thread with stacks, and nothing else.
  Thread& add_thread(Process& process);
  /// Its memory is used again once it is `gone`. The last thread takes its process with it.
  void remove(Thread& thread);

  [[nodiscard]] const std::vector<Thread*>& threads() const { return threads_; }
  [[nodiscard]] std::vector<Thread*> threads_of(const Process& process) const;
  [[nodiscard]] bool is_alone_in_process(const Thread& thread) const;
  /// Every process is about to end or exec, or has. One that execs does not come back to leave the list.
  [[nodiscard]] bool are_all_settled() const;
  [[nodiscard]] bool has_one_process() const { return processes_.size() == 1; }

 private:
  std::vector<std::unique_ptr<Process>> processes_;
  std::vector<Thread*> threads_;
  std::vector<Thread*> retired_;
  uint32_t last_lock_owner_ = first_lock_owner;
};

}  // namespace whittle::engine
