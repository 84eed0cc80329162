#pragma once

// When the count could be wrong, there is none.

#include <string_view>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {

void post_notice(protocol::Notice& notice, std::string_view message, int error_number = 0);

/// Tells the launcher why the run cannot be counted, and ends this process.
[[noreturn]] void refuse(std::string_view reason, int error_number = 0);
[[noreturn]] void refuse_for_memory();
/// For an invariant of the runtime's own.
[[noreturn]] void broken(std::string_view what);

}  // namespace whittle::engine
