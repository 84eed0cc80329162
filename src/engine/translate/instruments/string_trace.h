#pragma once

#include "engine/translate/instruments/trace_writer.h"

namespace whittle::engine {

/// Traces where a `rep` instruction's pointers start and end. The caches need its accesses, and the call tree its
/// iterations.
class StringTrace : public TraceWriter {
 public:
  using TraceWriter::TraceWriter;
  static bool is_wanted(const TranslatorOptions& options) {
    return options.cache_sim || (options.calls && !options.caches_calls());
  }

  void before(const Block& block, size_t index);
  void after(const Block& block, size_t index);
};

}  // namespace whittle::engine
