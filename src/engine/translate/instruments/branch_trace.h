#pragma once

#include "engine/translate/instruments/trace_writer.h"

namespace whittle::engine {

/// Traces the outcome of each conditional branch and the target of each indirect one, for the predictor.
class BranchTrace : public TraceWriter {
 public:
  using TraceWriter::TraceWriter;
  static bool is_wanted(const TranslatorOptions& options) { return options.branch_sim; }

  void before(const Block& block, size_t index);

 private:
  void put_outcome(const Instruction& instruction, x86::Condition condition, uint32_t tag, x86::Field tag_holds);
};

}  // namespace whittle::engine
