#pragma once

// Where a count could be wrong there is none: the runtime tells the launcher why, and ends the process.

#include <initializer_list>
#include <string_view>

#include "engine/protocol/arena.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {

/// The start of the arena; null until that is open. Until then a refusal goes to standard error.
inline constinit protocol::Header* arena_header = nullptr;

inline protocol::Header& header() { return *arena_header; }
/// Wakes the launcher.
void ring_doorbell();

/// The message comes in parts so that it can be posted without the heap, which may be what has failed.
void post_notice(protocol::Notice& notice, std::initializer_list<std::string_view> message, int error_number = 0);

/// Has a hermetic run warn that this system call gave the program something that may differ on the next run.
void note_unrepeatable_call(long number);

[[noreturn]] void refuse(std::initializer_list<std::string_view> reason, int error_number = 0);
[[noreturn]] inline void refuse(std::string_view reason, int error_number = 0) { refuse({reason}, error_number); }
[[noreturn]] void refuse_for_memory();

}  // namespace whittle::engine
