#pragma once

// The instruments that options turn on. Every run also has two others, which the block emitter calls by itself because
// they are on its fast path: code_check.h and repeat_count.h.

#include <tuple>

#include "engine/translate/instruments/branch_trace.h"
#include "engine/translate/instruments/cache_checks.h"
#include "engine/translate/instruments/call_trace.h"
#include "engine/translate/instruments/heap_hooks.h"
#include "engine/translate/instruments/inline_calls.h"
#include "engine/translate/instruments/lane_trace.h"
#include "engine/translate/instruments/string_hooks.h"
#include "engine/translate/instruments/string_trace.h"

namespace whittle::engine {

/// Passes each step on to those of its instruments that the run wants, in their order.
template <typename... Each>
class InstrumentList {
 public:
  explicit InstrumentList(CodeWriter& writer)
      : options_(writer.fragment.options), any_((Each::is_wanted(options_) || ...)), all_(Each(writer)...) {}

  [[nodiscard]] bool any() const { return any_; }

  void plan() {
    for_each_wanted([](auto& instrument) { instrument.plan(); });
  }
  void at_function_start(const Hook& hook) {
    for_each_wanted([&](auto& instrument) { instrument.at_function_start(hook); });
  }
  void enter_block(const Block& block) {
    for_each_wanted([&](auto& instrument) { instrument.enter_block(block); });
  }
  void before(const Block& block, size_t index) {
    for_each_wanted([&](auto& instrument) { instrument.before(block, index); });
  }
  void after(const Block& block, size_t index) {
    for_each_wanted([&](auto& instrument) { instrument.after(block, index); });
  }

 private:
  template <typename Step>
  void for_each_wanted(Step step) {
    const auto step_if_wanted = [&](auto& instrument) {
      if (instrument.is_wanted(options_)) step(instrument);
    };
    (step_if_wanted(std::get<Each>(all_)), ...);
  }

  const TranslatorOptions& options_;
  const bool any_;
  std::tuple<Each...> all_;
};

/// The cache's tests come first, while they still have the reserved registers. The branch's trace comes before the
/// calls', because reading a jump's target may fault, and then nothing must have been written for that jump. The
/// hooks come last, so that they find the call tree up to date. The heap's escapes come before all, since a
/// visit to the runtime takes back any register that has been lent to a jump.
using Instruments = InstrumentList<AllocatorEscapes, CacheChecks, LaneTrace, StringTrace, BranchTrace, CallTrace,
                                   InlineCalls, StringHooks, HeapHooks>;

}  // namespace whittle::engine
