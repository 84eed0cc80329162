#pragma once

#include <string>

#include "engine/runtime/tasks/thread.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

/// The thread is at the first instruction of a function that `--region` names.
void enter_function_region(Thread& thread, const Hook& hook);
/// Closes the regions of functions that have returned or been unwound.
void close_finished_regions(Thread& thread);

void begin_named_region(Thread& thread, const std::string& name);
void end_named_region(Thread& thread);

/// After an exec from inside a chosen region, all of the new program belongs to that region.
void resume_region_after_exec(Thread& thread);

}  // namespace whittle::engine
