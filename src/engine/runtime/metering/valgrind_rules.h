#pragma once

// What the runtime does differently under `whittle valgrind`. protocol/valgrind_settings.h describes stretches.

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

inline protocol::ValgrindTool valgrind_tool() { return header().valgrind.tool; }
inline bool stands_in_for_valgrind() { return valgrind_tool() != protocol::ValgrindTool::none; }

/// Valgrind starts afresh after an exec, so this is for every new program.
void begin_program_as_valgrind(Thread& thread);
/// Gives a new thread or process a call tree of its own, so that the launcher can tell whose calls are whose.
void begin_task_as_valgrind(Thread& thread);

/// The region in which the thread counts during this phase.
uint32_t stretch_for(Thread& thread, uint32_t phase);

/// Whether the functions of `--toggle-collect` that the thread is in have, between them, turned its collection over.
bool is_toggled(const Thread& thread);
/// Callgrind forgets its stack when instrumentation starts or stops.
void forget_toggles(Thread& thread);

/// Whether a program of this name is to run natively, as `--trace-children` and `--trace-children-skip` decide.
bool is_left_untraced(std::string_view name);

}  // namespace whittle::engine
