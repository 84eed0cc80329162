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

  /// These two go around another way of finding a fragment's blocks, which is the second tier's.
  Fragment& start(const TranslationRequest& request);
  const Translation& finish();

  /// Another way into a block that is translated and open already. The result has only entry points.
  const Translation& add_prologue(const EntryPoint& block, Arrival arrival);

  /// What is to stand for an unforeseen edge from now on: it steps `counter`, and goes on to `target` by a branch that
  /// is yet to be linked. One that `rings` enters the runtime now and then instead.
  struct Detour {
    CacheAddress start;
    CacheAddress end;
  };
  Detour add_detour(const UnforeseenEdge& edge, uint32_t counter, bool rings);
  /// Steps `counter` for a thread that leaves `block` at its very start, and goes to `target`. Returns its start.
  CacheAddress add_bypass(const EntryPoint& block, uint32_t counter, CacheAddress target);
  void add_stub(const LooseBranch& branch) { transfers_.aim_at_stub(branch); }

  /// Gives it an empty cache. This comes before the first translation too.
  void restart(x86::Assembler code, x86::Assembler cold_code) {
    writer_.emit = code;
    writer_.cold = cold_code;
    follow_options();
  }
  /// For when the options have changed.
  void follow_options();
  /// Leaves room for stored code in each stream.
  void skip(size_t bytes, size_t cold_bytes) {
    writer_.emit.skip(bytes);
    writer_.cold.skip(cold_bytes);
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
  void list_entry_points();
  void step_exit_counter(uint32_t counter, Work weight, x86::FlagSet live_flags);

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
