#include "engine/runtime/syscalls/ring_timeouts.h"

#include "engine/runtime/schedule/file_times.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/syscalls/waits.h"

namespace whittle::engine {
namespace {

// Headers from before Linux 6.13 lack some of these.
constexpr uint64_t gets_events = 1U << 0;
constexpr uint64_t has_extended_argument = 1U << 3;
constexpr uint64_t timeout_is_deadline = 1U << 5;
constexpr uint64_t argument_is_registered = 1U << 6;

struct ExtendedArgument {
  uint64_t mask;
  uint32_t mask_size;
  uint32_t least_microseconds;  ///< It is the timeout too, where there is no other.
  Address timeout;
};

std::optional<ExtendedArgument> argument_of_wait(const Call& call) {
  constexpr uint64_t wanted = gets_events | has_extended_argument;
  const bool waits = (call.given[3] & (wanted | argument_is_registered)) == wanted && call.integer(2) != 0;
  return waits ? read_program<ExtendedArgument>(call.address(4)) : std::nullopt;
}

}  // namespace

long enter_ring_with_timeout(Call& call) {
  std::optional<ExtendedArgument> argument = argument_of_wait(call);
  if (!argument) return enter_ring(call);
  const std::optional<timespec> timeout = read_program<timespec>(argument->timeout);
  int64_t length = timeout ? to_nanoseconds(*timeout) : int64_t{argument->least_microseconds} * 1000;
  if (length <= 0) return enter_ring(call);

  const int64_t begin = read_virtual_time(call.thread);
  const int64_t real_begin = real_time(CLOCK_MONOTONIC);
  timespec real_deadline{};
  if (timeout && (call[3] & timeout_is_deadline) != 0) {
    length = std::max<int64_t>(length - clock_origin(CLOCK_MONOTONIC) - begin, 0);
    real_deadline = to_timespec(real_begin + length);
    argument->timeout = address_of(&real_deadline);
    call[4] = as_word(&*argument);
  }
  const long result = enter_ring(call);
  // A call that has submitted or completed anything reports that, and not the timeout.
  const int64_t real_length = real_time(CLOCK_MONOTONIC) - real_begin;
  if (result != -ETIME && (result < 0 || real_length < length)) return result;
  advance_virtual_time_to(begin + length);
  note_long_wait(real_time(CLOCK_REALTIME) - real_length, begin, begin + length);
  return result;
}

}  // namespace whittle::engine
