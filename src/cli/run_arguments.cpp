#include "cli/run_arguments.h"

#include <utility>

namespace whittle::cli {

Option TypedRunOption::describe() {
  Option option{.names = std::string(row_->flag),
                .help = row_->help,
                .value_name = std::string(row_->value_name),
                .choices = row_->binding.choices};
  switch (row_->binding.kind) {
    case ValueKind::flag:
      option.destination = &is_on_;
      break;
    case ValueKind::number:
      option.destination = &number_;
      break;
    case ValueKind::text:
      option.destination = &text_;
      break;
    case ValueKind::texts:
    case ValueKind::variables:
      option.destination = &texts_;
      break;
  }
  return option;
}

OptionValue TypedRunOption::value() const {
  if (is_on_) return true;
  if (text_) return *text_;
  if (!number_) return texts_;
  if (std::cmp_less(*number_, row_->binding.least)) {
    throw bad_input("{} takes a number from {} up", row_->flag, row_->binding.least);
  }
  return static_cast<uint64_t>(*number_);
}

void TypedRunOption::lay_over(RunOptions& options) const {
  if (!was_typed()) return;
  if (!row_->needs.empty() && !run_option(row_->needs).is_set(options)) {
    throw bad_input("{} does nothing without {}; add that", row_->flag, row_->needs);
  }
  row_->set(options, value(), row_->flag);
}

std::vector<Option> RunArguments::describe() {
  std::vector<Option> options{
      {"BENCHMARK", &benchmarks, "Benchmarks of whittle.toml; with none, and no command, all of them"},
      {"-o,--output", &output, "Also save the profile here", "FILE"}};
  for (TypedRunOption& typed : run_options) options.push_back(typed.describe());
  options.push_back({"--json", &json, "Print the summary as JSON"});
  options.push_back({"-q,--quiet", &quiet, "Print no summary, warnings or progress"});
  return options;
}

RunOptions RunArguments::laid_over(RunOptions base) const {
  const uint64_t own_repeat = base.repeat;
  if (!command.empty()) base.command = command;
  // An option that needs another comes last, since any of the rest may imply that other.
  for (const TypedRunOption& typed : run_options) {
    if (typed.row().needs.empty()) typed.lay_over(base);
  }
  for (const TypedRunOption& typed : run_options) {
    if (!typed.row().needs.empty()) typed.lay_over(base);
  }
  if (base.repeat == 1) base.repeat = own_repeat;  // `--repeat 1` is the default, and so leaves a benchmark's own.
  return base;
}

}  // namespace whittle::cli
