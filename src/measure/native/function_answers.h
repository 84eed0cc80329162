#pragma once

#include <map>
#include <set>

#include "measure/native/shared_arena.h"
#include "measure/run_options.h"

namespace whittle::native {

/// Tells the runtime, which reads no symbols, where the functions of `--region` and `--calls` start.
class FunctionAnswers {
 public:
  FunctionAnswers(const SharedArena& arena, const RunOptions& options) : arena_(arena), options_(options) {}

  /// Throws where a region could not be counted whole.
  void answer_if_asked();
  [[nodiscard]] const std::set<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] bool may_have_missed_a_region() const { return missed_a_file_ && !options_.region_functions.empty(); }

 private:
  std::vector<raw::Question::Place> find_places(const std::string& path);

  const SharedArena& arena_;
  const RunOptions& options_;
  std::map<std::string, std::pair<uint64_t, uint64_t>> answers_;  ///< Offset and count, by file and its version.
  std::set<std::string> warnings_;
  bool missed_a_file_ = false;
  uint64_t next_offset_ = raw::answers_offset;
};

}  // namespace whittle::native
