#pragma once

#include "engine/translate/instruments/instruments.h"
#include "engine/translate/transfers.h"

namespace whittle::engine {

/// Emits blocks: the program's instructions as they are, but for the few that would notice where they now stand.
class BlockEmitter {
 public:
  BlockEmitter(CodeWriter& writer, Transfers& transfers, Instruments& instruments)
      : writer_(writer),
        fragment_(writer.fragment),
        emit(writer.emit),
        transfers_(transfers),
        instruments_(instruments) {}

  void run(Block& block);

 private:
  void without_instructions(Block& block);
  bool after_lost_bets(Block& block);
  void go_onward(const Block& block);
  size_t copy_plain_run(const Block& block, size_t index);
  [[nodiscard]] bool can_share_spill(const Block& block) const;
  void with_instruments(const Block& block, size_t index);

  void instruction(const Block& block, const Instruction& instruction, bool rcx_spilled);
  void copy(const Instruction& instruction);
  void far_operand(const Instruction& instruction);
  void vector_state(const Instruction& instruction);

  CodeWriter& writer_;
  Fragment& fragment_;
  x86::Assembler& emit;
  Transfers& transfers_;
  Instruments& instruments_;
};

}  // namespace whittle::engine
