#include "engine/runtime/schedule/unrepeatable.h"

#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/system/call_names.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

std::string place_of(Address address) {
  const LockedSpace space;
  const Mapping* mapping = space->memory.find(address);
  if (mapping == nullptr || mapping->image == nullptr) return text("0x", Hex{value(address)});
  return text(base_name(mapping->image->path), "+0x", Hex{value(mapping->image->bias.in_file(address))});
}

}  // namespace

void note_unrepeatable(const Thread& thread, std::string_view what) {
  if (!settings().takes_turns() || header().unrepeatable.times != 0) return;
  const std::string call = thread.turn.call < 0 ? "" : text("in ", call_name(thread.turn.call), " ");
  post_notice(header().unrepeatable,
              {thread.process().identity.name, " ", what, ", ", call, "at ", place_of(thread.position.pc)});
}

void note_if_from_outside(const Thread& thread, const siginfo_t& info) {
  if (!settings().takes_turns()) return;
  constexpr SignalSet of_timers = signal_bit(SIGALRM) | signal_bit(SIGVTALRM) | signal_bit(SIGPROF);
  const bool has_sender = info.si_code == SI_USER || info.si_code == SI_TKILL;
  const bool is_from_outside = has_sender ? !is_hosted_id(virtual_id(info.si_pid))
                               : info.si_signo == SIGIO
                                   ? run_state->turns.io_signals == turns::Reach::outside
                                   : info.si_code == SI_KERNEL && !contains(of_timers, info.si_signo);
  if (is_from_outside) {
    note_unrepeatable(thread, text("got signal ", info.si_signo, " from outside the run"));
  }
}

}  // namespace whittle::engine
