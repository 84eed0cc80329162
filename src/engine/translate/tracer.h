#pragma once

#include "engine/translate/code_writer.h"
#include "engine/translate/trace_format.h"

namespace whittle::engine {

/// Emits the code that writes the trace: branches, calls, and the accesses that are too many to test one by one.
///
/// It borrows two registers that the instruction does not use: one for the buffer's cursor, and one for scratch.
class Tracer {
 public:
  explicit Tracer(CodeWriter& writer) : writer_(writer), fragment_(writer.fragment), emit(writer.emit) {}

  [[nodiscard]] bool active() const {
    return fragment_.options.cache_sim || fragment_.options.branch_sim || fragment_.options.calls;
  }

  void function_entered(const Hook& hook);
  void before(const Block& block, size_t index);
  void after(const Instruction& instruction);

 private:
  void open(x86::RegSet taken);
  void close();
  void play_now();

  x86::Mem word(int32_t offset = 0) const;
  void finish_entry(uint32_t tag);
  void put(x86::Reg word_register, uint32_t tag);

  void lanes(const Instruction& instruction);
  void string_start(const Instruction& instruction);
  void branch(const Instruction& instruction);
  void stack_event(uint32_t tag, protocol::Work ahead, uint32_t second_tag);
  void leave_function(const Block& block);

  CodeWriter& writer_;
  Fragment& fragment_;
  x86::Assembler& emit;
  x86::Reg cursor_ = x86::Reg::none;
  x86::Reg scratch_ = x86::Reg::none;
  unsigned entries_ = 0;
};

}  // namespace whittle::engine
