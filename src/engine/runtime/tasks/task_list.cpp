#include "engine/runtime/tasks/task_list.h"

#include <algorithm>

namespace whittle::engine {

void TaskList::after_fork(const Clone& /*clone*/) {
  Thread& survivor = this_thread();
  std::erase_if(processes_, [&](const auto& process) { return process.get() != &survivor.process(); });
  threads_ = {&survivor};
  retired_.clear();
}

Process& TaskList::add_process(const Process& like) { return *processes_.emplace_back(new Process(like)); }

Thread& TaskList::add_thread(Process& process) {
  void* place = nullptr;
  uint32_t lock_owner = 0;
  const auto reusable =
      std::ranges::find_if(retired_, [](const Thread* thread) { return thread->attention.gone != 0; });
  if (reusable != retired_.end()) {
    place = *reusable;
    lock_owner = (*reusable)->identity.lock_owner;
    std::destroy_at(*reusable);
    retired_.erase(reusable);
  } else {
    place = reserve_array<std::byte>(Thread::stacks_bytes + sizeof(Thread)) + Thread::stacks_bytes;
    lock_owner = ++last_lock_owner_;
  }
  Thread& thread = *threads_.emplace_back(new (place) Thread);
  thread.identity.process = &process;
  thread.identity.lock_owner = lock_owner;
  return thread;
}

void TaskList::remove(Thread& thread) {
  if (is_alone_in_process(thread)) {
    std::erase_if(processes_, [&](const auto& process) { return process.get() == thread.identity.process; });
  }
  std::erase(threads_, &thread);
  retired_.push_back(&thread);
}

std::vector<Thread*> TaskList::threads_of(const Process& process) const {
  std::vector<Thread*> own = threads_;
  std::erase_if(own, [&](const Thread* thread) { return &thread->process() != &process; });
  return own;
}

bool TaskList::are_all_settled() const {
  return std::ranges::all_of(processes_, [](const auto& process) { return process->identity.is_settled; });
}

bool TaskList::is_alone_in_process(const Thread& thread) const {
  return std::ranges::none_of(
      threads_, [&](const Thread* other) { return other != &thread && &other->process() == &thread.process(); });
}

}  // namespace whittle::engine
