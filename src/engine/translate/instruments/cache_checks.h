#pragma once

#include <vector>

#include "engine/translate/instruments/check_plan.h"
#include "engine/translate/instruments/instrument.h"

namespace whittle::engine {

/// Emits the tests that first_level_layout.h shows, where the CheckPlan wants them: for each instruction's fetch, then
/// for its reads and writes.
///
/// A test changes the flags. Where they are live they wait in rax, through as many instructions as leave both alone.
class CacheChecks : public Instrument {
 public:
  using Instrument::Instrument;
  static bool is_wanted(const TranslatorOptions& options) { return options.cache_sim; }

  void plan();
  void enter_block(const Block& block);
  void before(const Block& block, size_t index);
  void after(const Block& block, size_t index);

 private:
  /// Which lines may have the clock's present time. Only the order within a set matters, so lines of different sets, or
  /// of different caches, can share a time.
  struct PresentTime {
    bool is_used_for_data = true;
    uint64_t code_sets = UINT64_MAX;  ///< A bit for each set, modulo 64.
  };
  /// Some bytes at a distance from where an instruction's access starts.
  struct Operand {
    const Instruction& instruction;
    const x86::Access& access;
    int32_t distance;
  };

  [[nodiscard]] bool flags_can_wait(const Block& block, size_t index) const;
  void save_flags();
  void restore_flags();

  void advance_clock();
  void take_time_for_data(bool may_share);
  void take_time_for_code(uint64_t sets);

  void form_address(x86::Assembler& code, const Operand& operand);
  void test_address(const models::CellTable& cells, unsigned size);
  x86::Mem test_operand(const Operand& operand, unsigned size, bool is_aligned);
  void call_for_miss(uint32_t tag);
  void check_constant(Address address, uint32_t tag, bool may_share_time);

  uint32_t add_miss_counters(const Instruction& instruction, const x86::Access& access);
  void check_fetch(size_t index);
  void check_access(size_t index, const x86::Access& access, bool may_share_time);
  void check_run(size_t first);
  void check_instruction(size_t index);
  void lend_ahead(const Block& block, size_t first);

  CheckPlan plan_{fragment_};
  std::vector<PresentTime> time_at_end_;  ///< Of each block.
  std::span<const Instruction> body_;
  std::span<const CheckPlan::Step> steps_;
  PresentTime time_;
  size_t tested_end_ = 0;        ///< One past the last instruction whose accesses the caches have seen.
  bool are_flags_live_ = false;  ///< Where tests are being emitted.
};

}  // namespace whittle::engine
