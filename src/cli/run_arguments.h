#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "measure/option_table.h"

namespace whittle::cli {

/// What was typed for one row of the table of run options.
class TypedRunOption {
 public:
  explicit TypedRunOption(const RunOption& row) : row_(&row) {}

  [[nodiscard]] const RunOption& row() const { return *row_; }
  /// The parser stores the value in this object, which must not move until then.
  Option describe();
  [[nodiscard]] bool was_typed() const { return is_on_ || number_ || text_ || !texts_.empty(); }
  /// Does nothing if the option was not typed. Throws `bad_input`.
  void lay_over(RunOptions& options) const;

 private:
  [[nodiscard]] OptionValue value() const;

  const RunOption* row_;
  // Only the member that fits the row's kind of value is used.
  bool is_on_ = false;
  std::optional<int64_t> number_;
  std::optional<std::string> text_;
  std::vector<std::string> texts_;
};

/// What was typed after `whittle run`.
struct RunArguments {
  std::vector<std::string> command;  ///< The words after `--`.
  std::vector<std::string> benchmarks;
  std::optional<std::string> output;
  std::vector<TypedRunOption> run_options{run_option_table().begin(), run_option_table().end()};
  bool json = false;
  bool quiet = false;

  std::vector<Option> describe();

  /// `base` with whatever was typed laid over it. Throws `bad_input`.
  [[nodiscard]] RunOptions laid_over(RunOptions base) const;
};

}  // namespace whittle::cli
