#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "project/history/history.h"
#include "project/history/history_plan.h"

namespace whittle {

struct HistoryProgress {
  size_t done = 0;
  size_t total = 0;   ///< Of the points that the store lacked.
  std::string label;  ///< Of the point that was just done, if any.
  Status status = Status::ok;
  std::optional<std::chrono::seconds> time_left;
};

struct HistoryOptions {
  std::string event = "Ir";
  size_t jobs = 1;
  Reuse reuse = Reuse::all;
  std::optional<std::string> baseline;  ///< A point's label or commit; by default the first that was measured.
  Limit min_step = Limit::percent(0.01);
  size_t explained_steps = 100;  ///< The largest get their functions, which takes reading two files for each.
  /// Called by one thread at a time.
  std::function<void(const HistoryProgress&)> on_progress;
};

/// Measures what the store lacks, and finds the steps.
History run_history(Measurer& measurer, HistoryPlan plan, const HistoryOptions& options);

}  // namespace whittle
