#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "engine/runtime/arena/run_state.h"
#include "unit/runtime/as_runtime.h"

namespace whittle::engine {
namespace {

using namespace std::chrono_literals;

/// Loses updates unless something keeps its callers apart.
void add_slowly(int64_t& sum) {
  const int64_t before = std::atomic_ref(sum).load();
  std::this_thread::yield();
  std::atomic_ref(sum).store(before + 1);
}

TEST(Lock, KeepsThreadsApart) {
  int64_t sum = 0;
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const AsRuntime runtime;
        for (int round = 0; round < 200; ++round) {
          const LockGuard guard(space_lock);
          add_slowly(sum);
        }
      });
    }
  }
  EXPECT_EQ(sum, 800);
}

TEST(Lock, EachBrokenRuleEndsTheRun) {
  const AsRuntime runtime(test_arena());
  const auto while_holding = [](Lock& lock, auto action) {
    const LockGuard guard(lock);
    action();
  };
  while_holding(space_lock, [] { const LockGuard later(heap_lock); });
  EXPECT_DEATH(while_holding(heap_lock, [] { const LockGuard earlier(descriptor_lock); }), "out of order");
  EXPECT_DEATH(while_holding(space_lock, [] { const LockGuard again(space_lock); }), "out of order");
  std::atomic<uint32_t> word = 0;
  EXPECT_DEATH(while_holding(space_lock, [&] { wait_on(word, 0); }), "while it held a lock");
  EXPECT_DEATH(while_holding(space_lock, [] { const SharedLockGuard shared(run_state->query_lock); }), "while it held");

  const auto take_backwards = [] {
    const SharedLockGuard later(run_state->file_times_lock);
    const SharedLockGuard earlier(run_state->query_lock);
  };
  EXPECT_DEATH(take_backwards(), "out of order");
}

TEST(SharedLock, KeepsThreadsAndProcessesApart) {
  const int arena = test_arena();
  int64_t& sum = run_state->real_start;
  sum = 0;
  const auto work = [&] {
    const AsRuntime runtime(arena);
    for (int round = 0; round < 100; ++round) {
      const SharedLockGuard guard(run_state->file_times_lock);
      add_slowly(sum);
    }
  };
  const pid_t child = fork();
  {
    const std::jthread other(work);
    work();
  }
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
  EXPECT_EQ(sum, 400);
}

TEST(SharedLock, WaitsForALiveHolderAndOutlivesADeadOne) {
  const int arena = test_arena();
  const AsRuntime runtime(arena);
  const pid_t holder = fork();
  if (holder == 0) {
    const SharedLockGuard guard(run_state->query_lock);
    for (;;) pause();
  }
  while (run_state->query_lock.holder == 0) std::this_thread::sleep_for(1ms);

  std::atomic<bool> has_lock = false;
  std::jthread waiter([&] {
    const AsRuntime waiters_runtime(arena);
    const SharedLockGuard guard(run_state->query_lock);
    has_lock = true;
  });
  std::this_thread::sleep_for(100ms);
  EXPECT_FALSE(has_lock);
  kill(holder, SIGKILL);
  waiter.join();
  EXPECT_TRUE(has_lock);
  EXPECT_EQ(run_state->query_lock.holder, 0);
  waitpid(holder, nullptr, 0);
}

}  // namespace
}  // namespace whittle::engine
