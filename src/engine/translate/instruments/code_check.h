#pragma once

#include "engine/translate/code_writer.h"

namespace whittle::engine {

/// For code that may change at any time: emits a comparison of the first few `instructions` with what they are now,
/// which enters the runtime if they differ. Returns how many it covers. It stops after a store, which might change the
/// very next one.
size_t emit_code_check(CodeWriter& writer, std::span<const Instruction> instructions);

}  // namespace whittle::engine
