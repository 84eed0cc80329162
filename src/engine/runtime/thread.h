#pragma once

// What the runtime keeps for each of the program's threads and processes.

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/runtime/counting/counting_state.h"
#include "engine/runtime/hermetic/hermetic_state.h"
#include "engine/runtime/signals/signal_state.h"
#include "engine/translate/slots.h"
#include "x86/registers.h"

namespace whittle::engine {

class Simulation;
struct Thread;

/// The runtime's C++ uses no more of the vector registers than their low halves, so only those are saved.
struct Registers {
  std::array<uint64_t, 16> general;
  uint64_t flags;
  alignas(16) std::array<std::array<uint8_t, 16>, 16> vectors;

  uint64_t& operator[](x86::Reg reg) { return general[number(reg)]; }
};
static_assert(offsetof(Registers, flags) == THREAD_FLAGS && offsetof(Registers, vectors) == THREAD_VECTORS &&
              sizeof(Registers) == THREAD_ATTENTION);

/// The two descriptors that the runtime keeps among the program's, and hides.
struct OwnDescriptors {
  int arena = -1;
  int runtime = -1;

  [[nodiscard]] bool contains(uint64_t descriptor) const {
    return static_cast<int>(descriptor) == arena || static_cast<int>(descriptor) == runtime;
  }
};

/// An address space has one, but for a child of `vfork` or `clone(CLONE_VM)`.
struct Process {
  uint32_t id = 0;
  int pid = 0;
  std::string name;
  std::string command;
  std::string executable;
  OwnDescriptors own_descriptors;
  bool traced = false;  ///< It belongs to a debugger, so what it execs must run natively.
  std::vector<Thread*> threads;
  uint32_t threads_started = 0;

  SignalActions actions{};
  ProcessCounting counting;
  HermeticProcess hermetic;
};

struct alignas(64) Thread {
  /// Why a thread must not go back to the program yet.
  enum Attention : uint32_t { signal_arrived = 1, must_stop = 2, counting_changed = 4 };
  /// While it is not `running`, its counts are whole and it will look at `attention` before they change.
  enum Activity : uint32_t { running, in_kernel, stopped };

  Registers registers{};
  std::atomic<uint32_t> attention = 0;
  std::atomic<uint32_t> activity = running;
  std::atomic<uint32_t> gone = 0;

  Address pc = 0;
  Reentry reentry;                              ///< The way back to `pc` in the middle of a block, if there is one.
  CacheAddress paused_at = CacheAddress::none;  ///< Where it is about to go on, not having departed from its block.
  Process* process = nullptr;
  int tid = 0;
  uint32_t number = 0;
  std::string name;
  bool freed_by_parent = false;

  ThreadSignals signals;
  ThreadCounting counting;
  HermeticThread hermetic;
  Simulation* simulation = nullptr;

  /// Owned here because a child of `vfork` never comes back to free them.
  std::vector<std::string> exec_words;
  std::vector<const char*> exec_pointers;
};

/// One of the current thread's scratch words.
template <int offset>
struct Slot {
  static uint64_t get() {
    uint64_t value = 0;
    asm volatile("movq %%gs:%c1, %0" : "=r"(value) : "i"(offset));
    return value;
  }
  static void set(uint64_t value) { asm volatile("movq %0, %%gs:%c1" : : "r"(value), "i"(offset) : "memory"); }
};

inline Thread& this_thread() { return *reinterpret_cast<Thread*>(Slot<SLOT_THREAD>::get()); }

/// False until the first thread has its slots.
bool has_started();
void note_started();

// These need the space lock.

Process& add_process(const Process& like);
/// A thread with stacks, but no number, registers or bank yet.
Thread& add_thread(Process& process);
void name_thread(Thread& thread, std::string name);
/// Its memory is used again once it is `gone`. Takes its process too, if it was the last.
void remove_thread(Thread& thread);
const std::vector<Process*>& processes();
/// After a fork.
void forget_all_but(Thread& survivor);

/// Makes the thread the first of a new process, and tells the launcher of both.
void lead_process(Thread& thread, uint32_t parent);

/// Gives the runtime's signal handler its stack on this thread.
void use_signal_stack(Thread& thread);

/// Makes every other thread of the process look at `reason`. The caller holds the space lock.
void interrupt_others(Thread& thread, Thread::Attention reason);
/// Returns once no other thread of the process can change its counts.
void stop_others(Thread& thread);
void release_others(Thread& thread);
void wait_while_stopped(Thread& thread);

}  // namespace whittle::engine
