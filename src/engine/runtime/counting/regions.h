#pragma once

// Regions, and the requests that a program makes through whittle.h or Valgrind's headers.

#include "engine/runtime/thread.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

/// The thread is at the first instruction of a function that `--region` names.
void enter_function_region(Thread& thread, const Hook& hook);
/// Closes the regions of functions that have returned or been unwound.
void close_finished_regions(Thread& thread);
/// After an exec from inside a chosen region: all of the new program belongs to it.
void continue_region(Thread& thread, uint32_t choice);

/// rax points at the request's words.
void serve_request(Thread& thread);

}  // namespace whittle::engine
