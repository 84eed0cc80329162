#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// The arguments of `clone`.
struct CloneRequest {
  uint64_t flags = 0;
  Address stack{};
  Address parent_tid{};
  Address child_tid{};
  uint64_t tls = 0;
};

/// Makes a thread or a process, and returns what the system call would. A child that shares our memory shares our
/// translations, and gets a Thread of its own. One that does not gets a new space in the arena.
long clone_task(Thread& thread, CloneRequest request);

}  // namespace whittle::engine
