#pragma once

#include "engine/models/trace.h"
#include "engine/translate/instruments/instrument.h"

namespace whittle::engine {

/// What the instruments that write the trace share. Between `open` and `close` it has borrowed two registers that the
/// instruction does not use: one for the buffer's cursor, and one for scratch. Entries count only once it has closed.
class TraceWriter : public Instrument {
 public:
  using Instrument::Instrument;

 protected:
  /// Also lends the instruction its reserved registers, so that its operands can be read.
  void open_before(const Instruction& instruction);
  void open(x86::RegSet in_use);
  void close();
  /// Enters the runtime to play the trace, for accesses that the next test of the cache must see.
  void play_now() { writer_.visit_runtime({.kind = CacheExit::Kind::trace_due}); }

  /// The word of the entry that is being written.
  [[nodiscard]] x86::Mem word(int32_t offset = 0) const;
  void finish_entry(uint32_t tag, x86::Field tag_holds = x86::Field::constant);
  void put(x86::Reg word_register, uint32_t tag, x86::Field tag_holds = x86::Field::constant);
  void skip_entries(unsigned count) { entries_ += count; }

  /// Returns the first of `trace::counters_per_access` counters.
  uint32_t add_access_counters(const Instruction& instruction, const x86::Access& access);

  x86::Reg cursor_ = x86::Reg::none;
  x86::Reg scratch_ = x86::Reg::none;

 private:
  unsigned entries_ = 0;
};

}  // namespace whittle::engine
