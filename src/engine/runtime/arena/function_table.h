#pragma once

#include <map>

#include "engine/runtime/arena/log_writer.h"

namespace whittle::engine {

/// The numbers by which call paths name functions. A function keeps its number however often it is translated.
class FunctionTable : public KeptByFork, public EndedByExec {
 public:
  explicit FunctionTable(LogWriter& log) : log_(log) {}

  uint32_t number_for(uint32_t object, FileAddress start);

 private:
  LogWriter& log_;
  std::map<std::pair<uint32_t, FileAddress>, uint32_t> numbers_;
};

}  // namespace whittle::engine
