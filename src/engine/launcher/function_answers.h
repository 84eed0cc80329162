#pragma once

#include <map>

#include "engine/launcher/job.h"
#include "engine/launcher/shared_arena.h"

namespace whittle::launcher {

/// Answers the runtimes' queries, and reads each file only once however many processes ask about it.
class FunctionAnswers {
 public:
  FunctionAnswers(const SharedArena& arena, FunctionFinder& finder) : arena_(arena), finder_(finder) {}

  void answer_if_asked();

 private:
  const SharedArena& arena_;
  FunctionFinder& finder_;
  std::map<std::string, std::pair<uint64_t, uint64_t>> answers_;  ///< Offset and count, by file and its version.
  uint64_t next_offset_ = protocol::answers_offset;
};

}  // namespace whittle::launcher
