#pragma once

#include <set>

#include "engine/launcher/job.h"
#include "measure/run_options.h"

namespace whittle {

/// Finds, in each file that the program maps, the functions that `--region` and `--calls` need to know of.
class FunctionStarts : public launcher::FunctionFinder {
 public:
  explicit FunctionStarts(const RunOptions& options) : options_(options) {}

  std::vector<protocol::FunctionStart> functions_of(const std::string& path) override;
  void file_is_out_of_sight(const std::string& path) override;

  [[nodiscard]] const std::set<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] bool may_have_missed_a_region() const { return missed_a_file_ && !options_.region_functions.empty(); }

 private:
  const RunOptions& options_;
  std::set<std::string> warnings_;
  bool missed_a_file_ = false;
};

}  // namespace whittle
