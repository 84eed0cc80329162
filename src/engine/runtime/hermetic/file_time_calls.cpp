// A file written during the run has a real time on disk, and shows a virtual one, chosen when that real time is first
// seen: just before the next later time that has been seen, or before the present. So the order of files holds, and
// the choice does not depend on how fast the run went. Older files keep their times.

#include <sys/stat.h>

#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/run_state.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

using FileTime = RunState::FileTime;

/// How long before its later neighbour a file is dated, where there is room.
constexpr int64_t usual_gap = 1'000'000;
/// Neighbours keep a shown nanosecond between them for this many real ones, so that any file between them will fit.
constexpr int64_t real_per_shown = 500'000;
/// File systems read a clock that may be this far behind.
constexpr int64_t longest_tick = 10'000'000;

/// All pairs of times so far, between the run's start and the present.
class Pairs {
 public:
  [[nodiscard]] size_t size() const { return run_state->file_time_count; }
  [[nodiscard]] FileTime last() const { return before(end()); }

  int64_t shown_for(int64_t real) {
    FileTime* const place = std::ranges::lower_bound(begin(), end(), real, {}, &FileTime::real);
    if (place != end() && place->real == real) return place->shown;
    const FileTime lower = before(place);
    const FileTime upper = place != end() ? *place : FileTime{real_time(CLOCK_REALTIME), virtual_now()};
    // Real times differ from run to run, so they decide only where room is short.
    const int64_t wanted = upper.shown - std::min(usual_gap, (upper.shown - lower.shown) / 2);
    const int64_t latest = upper.shown - 1 - ((upper.real - real) / real_per_shown);
    const int64_t earliest = lower.shown + 1 + ((real - lower.real) / real_per_shown);
    const int64_t shown = std::max(std::min(wanted, latest), earliest);
    return insert(place, {real, place != end() ? std::min(shown, upper.shown) : shown}).shown;
  }

  int64_t real_for(int64_t shown) {
    FileTime* const place = std::ranges::lower_bound(begin(), end(), shown, {}, &FileTime::shown);
    if (place != end() && place->shown == shown) return place->real;
    const int64_t lower = before(place).real;
    const int64_t upper = place != end() ? place->real : real_time(CLOCK_REALTIME_COARSE);
    return insert(place, {std::max(upper - std::min(usual_gap, (upper - lower + 1) / 2), lower + 1), shown}).real;
  }

  void append(FileTime pair) { insert(end(), pair); }

 private:
  static int64_t virtual_now() { return virtual_epoch + run_state->virtual_nanoseconds; }
  [[nodiscard]] FileTime* begin() const { return run_state->file_times.data(); }
  [[nodiscard]] FileTime* end() const { return begin() + size(); }
  [[nodiscard]] FileTime before(const FileTime* place) const {
    return place != begin() ? place[-1] : FileTime{run_state->real_start, virtual_epoch};
  }

  FileTime insert(FileTime* place, FileTime pair) {
    if (size() == RunState::max_file_times) refuse("the program saw more file times than --hermetic can hold");
    std::move_backward(place, end(), end() + 1);
    ++run_state->file_time_count;
    return *place = pair;
  }

  const Holding holding_{run_state->file_times_lock};
};

template <typename Time>
void show(Time& time) {
  const int64_t real = to_nanoseconds(timespec{time.tv_sec, time.tv_nsec});
  if (real < run_state->real_start || real > real_time(CLOCK_REALTIME)) return;
  const timespec shown = to_timespec(Pairs().shown_for(real));
  time.tv_sec = shown.tv_sec;
  time.tv_nsec = shown.tv_nsec;
}

/// A time that the program took from the virtual clock must not put the file years into the real future.
void store(Thread& thread, timespec& time) {
  const int64_t shown = to_nanoseconds(time);
  if (time.tv_nsec >= nanoseconds_per_second || shown < virtual_epoch ||
      shown > virtual_epoch + read_virtual_time(thread))
    return;
  time = to_timespec(Pairs().real_for(shown));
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

void note_long_wait(int64_t real_begin, int64_t begin, int64_t end) {
  if (end - begin <= longest_tick) return;
  Pairs pairs;
  const bool fits = pairs.last().real < real_begin && pairs.last().shown < virtual_epoch + begin;
  if (!fits || pairs.size() > RunState::max_file_times / 2) return;
  pairs.append({real_begin, virtual_epoch + begin});
  pairs.append({real_begin + 1, virtual_epoch + end});
}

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
