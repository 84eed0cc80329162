#pragma once

// In a hermetic run, a file that is written during the run has a real time on disk, and shows a virtual one. That is
// chosen when the real time is first seen: just before the next later time that has been seen, or before the present.
// So the order of files holds, and the choice does not depend on how fast the run went. Older files keep their times.

#include <ctime>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

timespec shown_file_time(timespec real);
/// A time that the program took from the virtual clock must not put the file years into the real future.
timespec stored_file_time(Thread& thread, timespec shown);

/// Dates the files written so far before a wait that began at `real_begin`, and later ones after it.
void note_long_wait(int64_t real_begin, int64_t begin, int64_t end);

}  // namespace whittle::engine
