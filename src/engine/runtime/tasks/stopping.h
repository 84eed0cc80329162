#pragma once

// A process may vanish at any moment once one of its threads exits or execs. Its counts are exact only if every other
// thread has come out of translated code first, so that thread stops them.
//
// Clearing the code cache needs the same of every thread in the address space, but only for a moment. That is a pause.

#include "engine/runtime/tasks/space.h"

namespace whittle::engine {

/// Makes every other thread of the process look at `reason`.
void interrupt_others(const LockedSpace& space, const Thread& thread, Attention::Reason reason);

/// Returns once no other thread of the process can change its counts.
void stop_others(Thread& thread);
/// For an exec that failed.
void release_others(Thread& thread);

enum class Pause : uint8_t {
  done,
  overtaken,  ///< Another thread is pausing or stopping this one, which must let it.
  failed,     ///< Some thread is stopped by a tracer, was killed, or cannot be signalled.
};
/// Only after `done` are the others still, and only while the thread `is_pausing_others`. They end a pause that lasts
/// far too long, since its thread may have been killed.
Pause pause_others(Thread& thread);
void end_pause(const LockedSpace& space);

/// Returns once no other thread wants this one stopped or paused.
void wait_while_stopped(Thread& thread);

/// Calls `wait`, during which the thread counts as stopped. It must leave the thread's meter alone.
template <typename Wait>
auto while_away(Thread& thread, Wait wait) {
  expect_no_locks();
  thread.attention.activity = Attention::in_kernel;
  auto result = wait();
  thread.attention.activity = Attention::running;
  wait_while_stopped(thread);
  return result;
}

/// Makes a system call that may block. It gives CALL_NOT_STARTED where the thread's attention was wanted first, or
/// where only the runtime's own signal interrupted it. The program is then to make its call again.
long make_interruptible_call(Thread& thread, long number, const CallArguments& arguments);

}  // namespace whittle::engine
