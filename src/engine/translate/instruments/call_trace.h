#pragma once

#include "engine/translate/instruments/trace_writer.h"

namespace whittle::engine {

/// Traces the stack pointer and the running totals wherever a function starts or ends, for the call tree.
class CallTrace : public TraceWriter {
 public:
  using TraceWriter::TraceWriter;
  static bool is_wanted(const TranslatorOptions& options) { return options.calls && !options.caches_calls(); }

  void at_function_start(const Hook& hook);
  void before(const Block& block, size_t index);

 private:
  void put_stack_event(uint32_t tag, Work not_yet_counted, x86::Field tag_holds = x86::Field::constant);
};

}  // namespace whittle::engine
