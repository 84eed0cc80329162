#include "engine/runtime/hermetic/hermetic_calls.h"

#include <sys/stat.h>

#include "engine/runtime/calls/proc_files.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/varying_inputs.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/run_state.h"

namespace whittle::engine {
namespace {

using protocol::DescriptorRole;

constexpr dev_t random_device = 0x108;
constexpr dev_t urandom_device = 0x109;

DescriptorRole role_of_opened(Call& call, long descriptor) {
  if (!read_program_text(call[*path_argument(call)]).value_or("").ends_with("random")) return DescriptorRole::ordinary;
  struct stat status{};
  kernel(SYS_fstat, descriptor, &status);
  const bool is_random =
      S_ISCHR(status.st_mode) && (status.st_rdev == random_device || status.st_rdev == urandom_device);
  return is_random ? DescriptorRole::random_device : DescriptorRole::ordinary;
}

void assign(Process& process, uint64_t descriptor, DescriptorRole role) {
  HermeticProcess& state = process.hermetic;
  if (descriptor < state.roles.size()) state.roles[descriptor] = role;
  if (!arena::settings().hermetic) return;
  const Holding holding(space_lock);
  state.listings.erase(static_cast<int>(descriptor));
  state.timers.erase({VirtualTimer::Kind::descriptor, static_cast<int>(descriptor)});
  std::erase_if(state.stand_ins, [&](const auto& pair) {
    const auto [stream, stand_in] = pair;
    if (stream == static_cast<int>(descriptor)) kernel(SYS_close, stand_in);
    return stream == static_cast<int>(descriptor) || stand_in == static_cast<int>(descriptor);
  });
}

}  // namespace

void begin_hermetic_run(Thread& first) {
  run_state->real_start = real_time(CLOCK_REALTIME_COARSE);
  first.hermetic = {.id = pair_first_ids(), .random = arena::settings().seed};
}

long perform_tracking_descriptors(Call& call) {
  Process& process = call.process();
  const DescriptorRole role = process.hermetic.role(call[0]);
  // Before the call, since afterwards the number may be another thread's.
  if (call.number == SYS_close) assign(process, static_cast<uint32_t>(call[0]), DescriptorRole::ordinary);
  const long result = perform(call);
  if (failed(result)) return result;

  const bool duplicates =
      call.number == SYS_dup || call.number == SYS_dup2 || call.number == SYS_dup3 ||
      (call.number == SYS_fcntl && (call.integer(1) == F_DUPFD || call.integer(1) == F_DUPFD_CLOEXEC));
  if (duplicates) assign(process, result, role);
  if (opens_file(call)) assign(process, result, role_of_opened(call, result));
  if (call.number == SYS_timerfd_create) assign(process, result, DescriptorRole::timer);
  if (call.number == SYS_signalfd || call.number == SYS_signalfd4)
    assign(process, result, DescriptorRole::signal_queue);
  if (call.number == SYS_close_range && call[2] == 0) {
    const uint64_t end =
        std::min<uint64_t>(uint64_t{static_cast<uint32_t>(call[1])} + 1, process.hermetic.roles.size());
    for (uint64_t each = static_cast<uint32_t>(call[0]); each < end; ++each)
      assign(process, each, DescriptorRole::ordinary);
  }
  if (call.number == SYS_read && role == DescriptorRole::random_device)
    note_varying_input(call.thread, InputKind::random, "/dev/urandom");
  return result;
}

long perform_hermetically(Call& call) {
  for (const auto family : {clock_call, waiting_call, random_call, stream_call, timer_call, machine_call,
                            process_id_call, process_file_call, directory_call, file_time_call}) {
    if (const Answer answer = family(call)) return *answer;
  }
  return perform_tracking_descriptors(call);
}

}  // namespace whittle::engine
