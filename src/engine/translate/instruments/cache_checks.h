#pragma once

#include <vector>

#include "engine/translate/instruments/check_plan.h"
#include "engine/translate/instruments/instrument.h"

namespace whittle::engine {

/// Emits, before each instruction, the test that first_level_layout.h shows: for its fetch, then its reads and writes.
///
/// A test changes the flags. Where they are live they wait in rax, through as many instructions as leave both alone.
class CacheChecks : public Instrument {
 public:
  using Instrument::Instrument;
  static bool is_wanted(const TranslatorOptions& options) { return options.cache_sim; }

  void plan() { plan_.find_fetched_lines(); }
  void enter_block(const Block& block);
  void before(const Block& block, size_t index);
  void after(const Block& block, size_t index);

 private:
  struct RunMember {
    int32_t from_stack;
    uint32_t tag;
  };

  [[nodiscard]] bool flags_can_wait(size_t index) const;
  void save_flags();
  void restore_flags();

  uint32_t add_miss_counters(const Instruction& instruction, const x86::Access& access);
  void fetch(size_t index);
  void access(size_t index, const x86::Access& access);
  void stack_run(size_t index);

  void test_address(const models::CellTable& cells, unsigned size, CacheAddress missed);
  void stamp(x86::Mem used, bool is_fetch);
  void check_address(uint32_t tag);
  void check_constant(Address address, uint32_t tag);
  void call_for_miss(uint32_t tag);
  [[nodiscard]] const models::CellTable& cells_for(uint32_t tag) const;

  CheckPlan plan_{fragment_};
  std::span<const Instruction> body_;
  std::span<const CheckPlan::Step> steps_;
  std::vector<RunMember> members_;
  size_t run_end_ = 0;
  /// For data and for code: whether no line of that cache has the clock's present time yet. Only the order within one
  /// cache matters, so one tick of the clock can serve a line of each.
  std::array<bool, 2> time_is_unused_{};
};

}  // namespace whittle::engine
