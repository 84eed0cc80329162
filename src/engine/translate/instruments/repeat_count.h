#pragma once

#include "engine/translate/code_writer.h"

namespace whittle::engine {

/// Emits a `rep` instruction, and counts its iterations. All of them are charged in advance; a comparison that ends
/// early gives back the rest, and so does the runtime after a signal.
void emit_counted_repeat(CodeWriter& writer, const Instruction& instruction);

}  // namespace whittle::engine
