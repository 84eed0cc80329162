#pragma once

#include "engine/translate/block_emitter.h"
#include "engine/translate/counter_placement.h"
#include "engine/translate/discovery.h"

namespace whittle::engine {

/// Bytes in, code and its description out. It reads the code index and changes nothing but its own two code streams.
/// It expects zeroed memory of its own, and is too large for a stack.
class Translator {
 public:
  /// No fragment takes more than this of either stream.
  static constexpr size_t most_bytes_at_once = 2U << 20;

  Translator(const TranslatorOptions& options, const CodeIndex& index) : fragment_(options, index) {}

  /// Null where the first instruction does not decode. Valid until the next call.
  const Translation* translate(const TranslationRequest& request);

  /// Another way into a block that is translated and open already. The result has only entry points.
  const Translation& add_prologue(const EntryPoint& block, Arrival arrival);

  /// Gives it an empty cache. This comes before the first translation too.
  void restart(x86::Assembler code, x86::Assembler cold_code) {
    writer_.emit = code;
    writer_.cold = cold_code;
    jump_plan_.measure_sequences();
  }

  /// Holds for all that is translated from now on, until a restart. `none` means that the base varies.
  void assume_gs_base(CacheAddress base) {
    writer_.emit.assume_gs_base(base);
    writer_.cold.assume_gs_base(base);
  }

  /// The working picture of the latest translation.
  [[nodiscard]] const Fragment& fragment() const { return fragment_; }
  x86::Decoder& decoder() { return fragment_.decoder; }
  [[nodiscard]] CacheAddress code_end() const { return writer_.emit.here(); }
  [[nodiscard]] CacheAddress cold_code_end() const { return writer_.cold.here(); }

 private:
  void clear_result();
  void emit_fragment();
  void describe_blocks();

  Fragment fragment_;
  Translation result_;
  CodeWriter writer_{fragment_, result_};
  CounterPlacement placement_{fragment_};
  JumpPlan jump_plan_{fragment_};
  Transfers transfers_{writer_, jump_plan_};
  Instruments instruments_{writer_};
  BlockEmitter emitter_{writer_, transfers_, instruments_};
  Discovery discovery_{fragment_};
};

}  // namespace whittle::engine
