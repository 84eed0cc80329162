#pragma once

#include <bit>

#include "engine/translate/code_writer.h"
#include "engine/translate/trace_format.h"

namespace whittle::engine {

/// Emits the code that feeds the cache, branch and call models.
///
/// A stretch of instructions shares the cost of borrowing two registers that none of them uses: one for the buffer's
/// cursor, one to form addresses in. Signals wait for the end of the stretch.
class Tracer {
 public:
  explicit Tracer(CodeWriter& writer) : writer_(writer), unit_(writer.unit), emit(writer.emit) {}

  [[nodiscard]] bool active() const {
    return unit_.options.cache_sim || unit_.options.branch_sim || unit_.options.calls;
  }
  [[nodiscard]] bool is_open() const { return cursor_ != x86::Reg::none; }

  /// Finds the blocks whose first fetch cannot miss. They must not be entered from other units.
  void plan();
  void function_entered(const Hook& hook);
  /// Before instruction `index` of `block`; a stretch may go on up to instruction `limit`.
  void before(const Block& block, size_t index, size_t limit);
  void after(const Instruction& instruction, size_t index);

 private:
  void open(x86::RegSet taken);
  void open_stretch(std::span<const Instruction> body, size_t index, size_t limit);
  void close();

  x86::Mem word(int32_t offset = 0) const;
  void finish_entry(uint32_t tag);
  void put(x86::Reg word_register, uint32_t tag);
  void put(uint64_t constant, uint32_t tag);

  [[nodiscard]] Address line(Address address) const {
    return address >> std::countr_zero(unit_.options.instruction_line_bytes);
  }
  [[nodiscard]] bool starts_in_seen_line(const Block& block, size_t index) const;
  [[nodiscard]] bool needs_fetch(const Block& block, size_t index) const;
  void fetch(const Block& block, size_t index);
  void form_address(const Instruction& instruction, const x86::Access& access);
  void accesses(const Instruction& instruction);
  void lanes(const Instruction& instruction, uint32_t counter);
  void string_start(const Instruction& instruction);
  void branch(const Instruction& instruction);
  void stack_event(uint32_t tag, int32_t instructions_ahead, uint32_t second_tag);
  void leave_function(const Block& block);

  CodeWriter& writer_;
  Unit& unit_;
  x86::Assembler& emit;
  x86::Reg cursor_ = x86::Reg::none;
  x86::Reg scratch_ = x86::Reg::none;
  unsigned entries_ = 0;
  size_t stretch_end_ = 0;
};

}  // namespace whittle::engine
