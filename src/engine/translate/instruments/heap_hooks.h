#pragma once

#include "engine/translate/instruments/instrument.h"

namespace whittle::engine {

/// Enters the runtime at the start of each function that `--heap` watches, and when an allocator returns. That may be
/// from any function which it has jumped to, so every `ret` compares the stack pointer.
class HeapHooks : public Instrument {
 public:
  using Instrument::Instrument;
  static bool is_wanted(const TranslatorOptions& options) { return options.heap; }

  void at_function_start(const Hook& hook);
  void before(const Block& block, size_t index);
};

/// Enters the runtime where an exception or `longjmp` may be leaving an allocator.
class AllocatorEscapes : public Instrument {
 public:
  using Instrument::Instrument;
  static bool is_wanted(const TranslatorOptions& options) { return options.heap; }

  void before(const Block& block, size_t index);
};

}  // namespace whittle::engine
