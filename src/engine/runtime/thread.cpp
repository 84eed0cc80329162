#include "engine/runtime/thread.h"

#include <algorithm>

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/simulate/simulation.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {
namespace {

// A thread's memory, from the bottom: the signal handler's stack, the runtime's stack, the Thread.
constexpr size_t signal_stack_bytes = 64U << 10;
constexpr size_t stacks_bytes = signal_stack_bytes + (128U << 10);

bool started = false;
std::vector<Process*> all_processes;
std::vector<Thread*> retired;

Thread* fresh_thread() {
  const auto reusable = std::ranges::find_if(retired, [](const Thread* thread) { return thread->gone != 0; });
  if (reusable == retired.end()) {
    auto* thread = new (reserve_array<std::byte>(stacks_bytes + sizeof(Thread)) + stacks_bytes) Thread;
    thread->simulation = Simulation::create();
    return thread;
  }
  Thread* thread = *reusable;
  retired.erase(reusable);
  Simulation* simulation = thread->simulation;
  if (simulation != nullptr) simulation->reset();
  thread->~Thread();
  return new (thread) Thread{.simulation = simulation};
}

bool all_others_still(Thread& thread) {
  const Holding holding(space_lock);
  return std::ranges::all_of(thread.process->threads, [&](Thread* other) {
    if (other == &thread) return true;
    const bool is_new = (other->attention.fetch_or(Thread::must_stop) & Thread::must_stop) == 0;
    return !is_new && other->activity != Thread::running;
  });
}

}  // namespace

bool has_started() { return started; }
void note_started() { started = true; }
const std::vector<Process*>& processes() { return all_processes; }

void lead_process(Thread& thread, uint32_t parent) {
  const Holding holding(space_lock);
  Process& process = *thread.process;
  process.id = arena::header().processes++;
  process.pid = thread.tid;
  process.hermetic.id = thread.hermetic.id;
  process.hermetic.timers.clear();
  process.threads_started = thread.number = 1;
  const int visible_pid = arena::settings().hermetic ? process.hermetic.id : process.pid;
  arena::log(protocol::ProcessRecord{{}, process.id, parent, visible_pid, process.counting.selected},
             arena::with_nul(process.name), arena::with_nul(process.command));
  name_thread(thread, thread.name);
}

Process& add_process(const Process& like) {
  Process& process = *all_processes.emplace_back(new Process(like));
  process.threads.clear();
  process.traced = false;
  return process;
}

Thread& add_thread(Process& process) {
  Thread& thread = *process.threads.emplace_back(fresh_thread());
  thread.process = &process;
  return thread;
}

void name_thread(Thread& thread, std::string name) {
  thread.name = std::move(name);
  arena::log(protocol::ThreadRecord{{}, thread.process->id, thread.number}, arena::with_nul(thread.name));
}

void remove_thread(Thread& thread) {
  return_banks(thread);
  retired.push_back(&thread);
  Process* process = thread.process;
  std::erase(process->threads, &thread);
  if (!process->threads.empty()) return;
  std::erase(all_processes, process);
  delete process;
}

void forget_all_but(Thread& survivor) {
  all_processes = {survivor.process};
  survivor.process->threads = {&survivor};
  survivor.freed_by_parent = false;
}

void use_signal_stack(Thread& thread) {
  const stack_t stack{reinterpret_cast<std::byte*>(&thread) - stacks_bytes, 0, signal_stack_bytes};
  kernel(SYS_sigaltstack, &stack, nullptr);
}

void interrupt_others(Thread& thread, Thread::Attention reason) {
  for (Thread* other : thread.process->threads) {
    if (other == &thread) continue;
    other->attention |= reason;
    // One that has no ID yet has not started, and will look before it does.
    if (other->activity != Thread::running || other->tid == 0) continue;
    siginfo_t poke{.si_signo = poke_signal, .si_code = poke_code};
    kernel(SYS_rt_tgsigqueueinfo, thread.process->pid, other->tid, poke_signal, &poke);
  }
}

void stop_others(Thread& thread) {
  for (bool first = false; !first;) {
    wait_while_stopped(thread);
    const Holding holding(space_lock);
    first = (thread.attention & Thread::must_stop) == 0;
    if (first) interrupt_others(thread, Thread::must_stop);
  }
  constexpr timespec pause{0, 100'000};
  for (int patience = 50'000; !all_others_still(thread); --patience) {
    if (patience == 0) {
      ++arena::header().threads_lost;
      return;
    }
    kernel(SYS_nanosleep, &pause, nullptr);
  }
}

void release_others(Thread& thread) {
  const Holding holding(space_lock);
  for (Thread* other : thread.process->threads) {
    other->attention &= ~Thread::must_stop;
    wake_all(other->attention);
  }
}

void wait_while_stopped(Thread& thread) {
  for (uint32_t attention = 0; ((attention = thread.attention) & Thread::must_stop) != 0;) {
    thread.activity = Thread::stopped;
    wait_on(thread.attention, attention);
    thread.activity = Thread::running;
  }
}

}  // namespace whittle::engine
