#pragma once

#include "engine/translate/code_writer.h"

namespace whittle::engine {

/// Adds code around the program's instructions, for an option that wants more than their count. An instrument hides
/// those of these functions that it needs, and has `static bool is_wanted(const TranslatorOptions&)`.
///
/// The program's state must be whole again after each function, except as the writer's `position` describes it.
class Instrument {
 public:
  explicit Instrument(CodeWriter& writer) : writer_(writer), fragment_(writer.fragment), emit(writer.emit) {}

  /// Comes before any of a fragment's code is emitted.
  void plan() {}
  /// Comes before the first block of a fragment that starts at a hook. A loop back to that block does not pass here.
  void at_function_start(const Hook& /*hook*/) {}
  void enter_block(const Block& /*block*/) {}
  void before(const Block& /*block*/, size_t /*index*/) {}
  /// Code that is emitted after a transfer does not run.
  void after(const Block& /*block*/, size_t /*index*/) {}

 protected:
  CodeWriter& writer_;
  Fragment& fragment_;
  x86::Assembler& emit;
};

}  // namespace whittle::engine
