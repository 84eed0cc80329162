#pragma once

#include <string>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// The first `--region` that matches this name, as an offset in `Settings::regions`; else no_number.
uint32_t choice_named(std::string_view name);

/// It does not count as an entry.
void open_region(Thread& thread, const std::string& name, Address stack_pointer);

void begin_named_region(Thread& thread, const std::string& name);
void end_named_region(Thread& thread);

/// After an exec from inside a chosen region, all of the new program belongs to that region.
void resume_region_after_exec(Thread& thread);

}  // namespace whittle::engine
