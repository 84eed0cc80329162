// A file written during the run has a real time on disk, and shows a virtual one: the clock's reading when that real
// time is first seen, fitted between its neighbours so that the order of files holds. Older files keep their times.

#include <sys/stat.h>

#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/run_state.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

using FileTime = RunState::FileTime;

/// Gives the `wanted` side of the pair whose `known` side is `time`, making one near `guess` if there is none.
int64_t paired_time(int64_t time, int64_t FileTime::* known, int64_t FileTime::* wanted, int64_t least, int64_t guess) {
  const Holding holding(run_state->file_times_lock);
  FileTime* const begin = run_state->file_times.data();
  FileTime* const end = begin + run_state->file_time_count;
  FileTime* const place = std::ranges::lower_bound(begin, end, time, {}, known);
  if (place != end && place->*known == time) return place->*wanted;
  if (++run_state->file_time_count > RunState::max_file_times)
    refuse("the program saw more file times than --hermetic can hold");

  const int64_t lower = place == begin ? least : place[-1].*wanted + 1;
  guess = std::max(guess, lower);
  if (place != end && guess >= place->*wanted) guess = lower + ((place->*wanted - lower) / 2);
  std::move_backward(place, end, end + 1);
  place->*known = time;
  return place->*wanted = guess;
}

template <typename Time>
void show(Time& time) {
  const int64_t real = to_nanoseconds(timespec{time.tv_sec, time.tv_nsec});
  if (real < run_state->real_start || real > real_time(CLOCK_REALTIME)) return;
  const int64_t now = virtual_epoch + run_state->virtual_nanoseconds;
  const timespec shown = to_timespec(paired_time(real, &FileTime::real, &FileTime::shown, virtual_epoch, now));
  time.tv_sec = shown.tv_sec;
  time.tv_nsec = shown.tv_nsec;
}

/// A time that the program took from the virtual clock must not put the file years into the real future.
void store(Thread& thread, timespec& time) {
  const int64_t shown = to_nanoseconds(time);
  if (time.tv_nsec >= nanoseconds_per_second || shown < virtual_epoch ||
      shown > virtual_epoch + read_virtual_time(thread))
    return;
  time = to_timespec(
      paired_time(shown, &FileTime::shown, &FileTime::real, run_state->real_start, real_time(CLOCK_REALTIME_COARSE)));
}

long describe_file(Call& call, Address place) {
  const long result = perform(call);
  if (result != 0) return result;
  const auto show_all = [](auto&... times) { (show(times), ...); };
  if (call.number == SYS_statx) {
    edit_program<struct statx>(
        place, [&](struct statx& file) { show_all(file.stx_btime, file.stx_mtime, file.stx_ctime, file.stx_atime); });
  } else {
    edit_program<struct stat>(place, [&](struct stat& file) { show_all(file.st_mtim, file.st_ctim, file.st_atim); });
  }
  return 0;
}

long set_times(Call& call) {
  auto times = read_program<std::array<timespec, 2>>(call[2]);
  if (times) {
    for (timespec& time : *times) store(call.thread, time);
    call[2] = as_word(times->data());
  }
  return perform(call);
}

}  // namespace

Answer file_time_call(Call& call) {
  switch (call.number) {
    case SYS_stat:
    case SYS_lstat:
    case SYS_fstat:
      return describe_file(call, call[1]);
    case SYS_newfstatat:
      return describe_file(call, call[2]);
    case SYS_statx:
      return describe_file(call, call[4]);
    case SYS_utimensat:
      return set_times(call);
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
