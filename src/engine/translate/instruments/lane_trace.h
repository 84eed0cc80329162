#pragma once

#include "engine/translate/instruments/trace_writer.h"

namespace whittle::engine {

/// Traces a gather, a scatter or a masked move, whose accesses are too many to test one by one.
class LaneTrace : public TraceWriter {
 public:
  using TraceWriter::TraceWriter;
  static bool is_wanted(const TranslatorOptions& options) { return options.cache_sim; }

  void before(const Block& block, size_t index);
  void after(const Block& block, size_t index);
};

}  // namespace whittle::engine
