#pragma once

#include "engine/translate/call_event.h"
#include "engine/translate/instruments/instrument.h"

namespace whittle::engine {

/// Follows calls and returns in the thread's call cache, as models/call_cache_layout.h shows. All else goes out of line
/// as a CallEvent. None of this code has a mark, so a signal waits for its end.
class InlineCalls : public Instrument {
 public:
  using Instrument::Instrument;
  static bool is_wanted(const TranslatorOptions& options) { return options.caches_calls(); }

  void at_function_start(const Hook& hook);
  void before(const Block& block, size_t index);
  void after(const Block& block, size_t index);

 private:
  [[nodiscard]] bool are_flags_dead_at_start() const;
  CacheAddress search_table(const CallEvent& event);
  void follow_call(const CallEvent& event);
  void follow_return(const CallEvent& event);
  void go_out_of_line(const CallEvent& event);

  /// Where to go when the event must be dealt with out of line. rcx must be spilled.
  [[nodiscard]] CacheAddress way_out() const { return writer_.cold.here(); }
  /// Emits that way, which comes back to here with every other register and the flags unchanged.
  void come_back_here(CallEvent event);
};

}  // namespace whittle::engine
