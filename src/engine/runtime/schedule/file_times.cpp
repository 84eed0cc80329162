#include "engine/runtime/schedule/file_times.h"

#include <emmintrin.h>

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/schedule/virtual_clock.h"

namespace whittle::engine {
namespace {

using FileTime = RunState::FileTime;

/// How long before its later neighbour a file is dated, where there is room.
constexpr int64_t usual_gap = 1'000'000;
/// Neighbours keep a shown nanosecond between them for this many real ones, so that any file between them will fit.
constexpr int64_t real_per_shown = 500'000;
/// File systems read a clock that may be this far behind.
constexpr int64_t longest_tick = 10'000'000;

/// One instruction, so that no death can leave half a pair.
void store_whole(FileTime* place, const FileTime& pair) {
  *reinterpret_cast<volatile __m128i*>(place) = _mm_set_epi64x(pair.shown, pair.real);
}

/// All pairs of times so far, which lie between the run's start and the present.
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
    int64_t shown = std::max(std::min(wanted, latest), earliest);
    if (place != end()) shown = std::min(shown, upper.shown);
    insert(place, {real, shown});
    return shown;
  }

  int64_t real_for(int64_t shown) {
    FileTime* const place = std::ranges::lower_bound(begin(), end(), shown, {}, &FileTime::shown);
    if (place != end() && place->shown == shown) return place->real;
    const int64_t lower = before(place).real;
    const int64_t upper = place != end() ? place->real : real_time(CLOCK_REALTIME_COARSE);
    const int64_t real = std::max(upper - std::min(usual_gap, (upper - lower + 1) / 2), lower + 1);
    insert(place, {real, shown});
    return real;
  }

  void append(FileTime pair) { insert(end(), pair); }

 private:
  static int64_t virtual_now() { return virtual_epoch + run_state->virtual_nanoseconds; }
  [[nodiscard]] FileTime* begin() const { return run_state->file_times.data(); }
  [[nodiscard]] FileTime* end() const { return begin() + size(); }
  [[nodiscard]] FileTime before(const FileTime* place) const {
    return place != begin() ? *std::prev(place) : FileTime{run_state->real_start, virtual_epoch};
  }

  /// The array is sorted and has all its old pairs after every store. A death on the way only leaves one of them twice.
  void insert(FileTime* place, FileTime pair) {
    if (size() == RunState::max_file_times) refuse("the program saw more file times than --hermetic can hold");
    FileTime* gap = end();
    store_whole(gap, gap == place ? pair : *std::prev(gap));
    ++run_state->file_time_count;
    for (; gap != place; --gap) store_whole(gap, *std::prev(gap));
    store_whole(place, pair);
  }

  const SharedLockGuard guard_{run_state->file_times_lock};
};

}  // namespace

timespec shown_file_time(timespec real) {
  const int64_t nanoseconds = to_nanoseconds(real);
  if (nanoseconds < run_state->real_start || nanoseconds > real_time(CLOCK_REALTIME)) return real;
  return to_timespec(Pairs().shown_for(nanoseconds));
}

timespec stored_file_time(Thread& thread, timespec shown) {
  const int64_t nanoseconds = to_nanoseconds(shown);
  const bool is_now_or_omit = shown.tv_nsec >= nanoseconds_per_second;
  if (is_now_or_omit || nanoseconds < virtual_epoch || nanoseconds > virtual_epoch + read_virtual_time(thread)) {
    return shown;
  }
  return to_timespec(Pairs().real_for(nanoseconds));
}

void note_long_wait(int64_t real_begin, int64_t begin, int64_t end) {
  if (end - begin <= longest_tick) return;
  Pairs pairs;
  const bool fits = pairs.last().real < real_begin && pairs.last().shown < virtual_epoch + begin;
  if (!fits || pairs.size() > RunState::max_file_times / 2) return;
  pairs.append({real_begin, virtual_epoch + begin});
  pairs.append({real_begin + 1, virtual_epoch + end});
}

}  // namespace whittle::engine
