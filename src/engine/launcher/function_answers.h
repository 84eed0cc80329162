#pragma once

#include <map>

#include "engine/launcher/job.h"
#include "engine/launcher/shared_arena.h"

namespace whittle::launcher {

/// Tells the runtimes where functions start, and reads each file only once however many processes ask about it.
class FunctionAnswers {
 public:
  FunctionAnswers(const SharedArena& arena, FunctionFinder& finder) : arena_(arena), finder_(finder) {}

  void answer_if_asked();
  /// What a runtime was told about this file; empty if none has asked.
  [[nodiscard]] std::vector<protocol::FunctionStart> given_for(const std::string& path,
                                                               const protocol::FileVersion& file) const;

 private:
  /// Where the FunctionStarts are in the arena.
  struct Answer {
    uint64_t offset = 0;
    uint64_t count = 0;
  };

  Answer answer(const std::string& path, uint64_t inode);

  const SharedArena& arena_;
  FunctionFinder& finder_;
  std::map<std::tuple<std::string, uint64_t, int64_t>, Answer> answers_;  ///< By path, inode and time.
  uint64_t next_offset_ = protocol::answers_offset;
};

}  // namespace whittle::launcher
