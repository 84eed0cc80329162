#pragma once

#include "engine/translate/cache_checks.h"
#include "engine/translate/code_writer.h"
#include "engine/translate/tracer.h"
#include "engine/translate/transfers.h"

namespace whittle::engine {

/// Emits blocks: the program's instructions as they are, but for the few that would notice where they now stand.
class BlockEmitter {
 public:
  BlockEmitter(CodeWriter& writer, Transfers& transfers, Tracer& tracer, CacheChecks& cache_checks)
      : writer_(writer),
        fragment_(writer.fragment),
        emit(writer.emit),
        transfers_(transfers),
        tracer_(tracer),
        cache_checks_(cache_checks) {}

  void run(Block& block);

 private:
  size_t copy_plain_run(const Block& block, size_t index);
  size_t check_code(const Block& block, size_t index);
  void step(const Counter& counter, bool keep_rcx_spilled);
  void add_through(x86::Reg reg, x86::Mem place, int32_t amount);
  [[nodiscard]] bool shares_spill(const Block& block) const;

  void simulated(const Block& block, size_t index);
  void instruction(const Instruction& instruction);
  void copy(const Instruction& instruction);
  void far_operand(const Instruction& instruction);
  void repeat(const Instruction& instruction);
  void add_count_register(uint32_t counter, bool short_count, bool negate);
  void vector_state(const Instruction& instruction);

  CodeWriter& writer_;
  Fragment& fragment_;
  x86::Assembler& emit;
  Transfers& transfers_;
  Tracer& tracer_;
  CacheChecks& cache_checks_;
};

}  // namespace whittle::engine
