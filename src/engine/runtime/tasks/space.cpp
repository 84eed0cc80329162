#include "engine/runtime/tasks/space.h"

#include "engine/runtime/system/settings.h"

namespace whittle::engine {

void LockedSpace::create(uint32_t number) { space_ = new Space(number); }

void Space::start_cache_at(AddressRange place) {
  cache.start_at(place, near_bank.is_in_use());
  near_bank.start_at(cache.published().layout.near_counters);
  if (!cache.keeps_running_total()) return;
  for (Thread* each : tasks.threads()) each->meter.use_running_total();
}

Thread& Space::add_thread(Process& process) {
  Thread& thread = tasks.add_thread(process);
  thread.meter.equip(counters, simulations.take());
  if (cache.keeps_running_total()) thread.meter.use_running_total();
  return thread;
}

void Space::remove_thread(Thread& thread) {
  thread.meter.hand_in(banks, simulations);
  tasks.remove(thread);
}

void Space::announce_process(Thread& thread) {
  ProcessIdentity& process = thread.process().identity;
  const uint32_t parent = std::exchange(process.id, header().processes++);
  process.pid = thread.identity.tid;
  process.threads_started = 1;
  thread.identity.number = 1;
  log.append(protocol::ProcessRecord{.id = process.id,
                                     .parent = parent,
                                     .pid = settings().hermetic ? process.virtual_pid : process.pid,
                                     .selected = thread.process().counting.selected},
             with_nul(process.name), with_nul(process.command));
  announce_thread(thread);
}

void Space::announce_thread(const Thread& thread) {
  log.append(protocol::ThreadRecord{.process = thread.process().identity.id, .number = thread.identity.number},
             with_nul(thread.identity.name));
}

}  // namespace whittle::engine
