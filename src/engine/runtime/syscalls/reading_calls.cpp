#include "engine/runtime/syscalls/reading_calls.h"

#include <sys/signalfd.h>
#include <sys/uio.h>

#include <climits>

#include "engine/runtime/metering/varying_inputs.h"
#include "engine/runtime/schedule/randomness.h"
#include "engine/runtime/schedule/timers.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/syscalls/copied_files.h"
#include "engine/runtime/turns/due_timers.h"

namespace whittle::engine {
namespace {

using Kind = OpenFile::Kind;

Kind kind_of(Call& call, size_t position) {
  const LockedFiles files(call.thread.files);
  const OpenFile* file = files->find(call.integer(position));
  return file == nullptr ? Kind::ordinary : file->kind;
}

long read_real_randomness(Call& call) {
  const long result = call.run();
  if (!failed(result)) note_varying_input(call.thread, InputKind::random, "/dev/urandom");
  return result;
}

long fill_vectors_randomly(Call& call) {
  if (call[2] > IOV_MAX) return -EINVAL;
  long total = 0;
  for (uint64_t index = 0; index < call[2]; ++index) {
    const std::optional<iovec> part = read_program<iovec>(call.address(1) + (index * sizeof(iovec)));
    const long size = part ? fill_program_randomly(call.thread, address_of(part->iov_base), part->iov_len) : -EFAULT;
    if (failed(size)) return size;
    total += size;
  }
  return total;
}

long read_expiries(Call& call, Address buffer) {
  const long result = call.run();
  if (result <= 0) return result;
  const int64_t times = read_program<int64_t>(buffer).value_or(0);
  const LockedFiles files(call.thread.files);
  OpenFile* const file = files->known(call.integer(0));
  if (file == nullptr) return result;
  went_off(file->timer, times);
  if (const int64_t unread = std::exchange(timer_behind(*file).unread_expiries, 0)) write_program(buffer, unread);
  return result;
}

long read_signals(Call& call, Address buffer, uint64_t room) {
  const long result = call.run();
  const uint64_t size = result > 0 ? std::min<uint64_t>(result, room) : 0;
  for (uint64_t offset = 0; offset + sizeof(signalfd_siginfo) <= size; offset += sizeof(signalfd_siginfo)) {
    edit_program<signalfd_siginfo>(buffer + offset, [&](signalfd_siginfo& queued) {
      note_sent_signal(static_cast<int>(queued.ssi_signo), queued.ssi_code, static_cast<int>(queued.ssi_pid));
      if (!settings().hermetic) return;
      siginfo_t info{.si_signo = static_cast<int>(queued.ssi_signo), .si_code = queued.ssi_code};
      info.si_timerid = static_cast<int>(queued.ssi_tid);
      info.si_overrun = static_cast<int>(queued.ssi_overrun);
      note_timer_signal(call.thread, info);
      queued.ssi_pid = virtual_id(static_cast<int>(queued.ssi_pid));
      queued.ssi_utime = 0;
      queued.ssi_stime = 0;
    });
  }
  return result;
}

/// For any descriptor but a random device. The first bytes that it gives go to `buffer`.
long read_into(Call& call, Kind kind, Address buffer, uint64_t room) {
  if (kind == Kind::copy) return read_copy(call);
  if (kind == Kind::timer) return read_expiries(call, buffer);
  return kind == Kind::signal_queue ? read_signals(call, buffer, room) : call.run();
}

/// The kernel would copy real random bytes. Linux 5.10 to 5.17 refused that too, so programs fall back on `read`.
long copy_within_kernel(Call& call, size_t source) {
  if (kind_of(call, source) != Kind::random_device) return call.run();
  return settings().hermetic ? -EINVAL : read_real_randomness(call);
}

}  // namespace

long read_file(Call& call) {
  const Kind kind = kind_of(call, 0);
  if (kind != Kind::random_device) return read_into(call, kind, call.address(1), call[2]);
  return settings().hermetic ? fill_program_randomly(call.thread, call.address(1), call[2])
                             : read_real_randomness(call);
}

long read_vectors(Call& call) {
  const Kind kind = kind_of(call, 0);
  if (kind == Kind::random_device)
    return settings().hermetic ? fill_vectors_randomly(call) : read_real_randomness(call);
  const iovec first = read_program<iovec>(call.address(1)).value_or(iovec{});
  return read_into(call, kind, address_of(first.iov_base), first.iov_len);
}

long send_file(Call& call) { return copy_within_kernel(call, 1); }
long splice_file(Call& call) { return copy_within_kernel(call, 0); }

}  // namespace whittle::engine
