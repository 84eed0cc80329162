#include "project/growth/sized_runs.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <csignal>

#include "analysis/growth/case_families.h"
#include "base/error.h"
#include "base/text.h"
#include "project/run/repeats.h"
#include "workspace/shell.h"

namespace whittle {
namespace {

/// The texts of the options in which a size can stand. `options` may be const.
void for_each_text(auto& options, const auto& visit) {
  for (auto* texts : {&options.command, &options.environment, &options.region_functions}) {
    std::ranges::for_each(*texts, visit);
  }
  visit(options.only_case);
  visit(options.process);
}

Descriptor opened(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC));
  if (!file) throw bad_input("cannot open {}: {}; make it first, or with --setup", path, errno_text());
  return file;
}

/// A hermetic run gives its own reasons.
void warn_of_variation(Profile& profile, const RunOptions& options, const std::optional<Variation>& variation) {
  if (options.settings.hermetic) return;
  const std::vector<VaryingCause> causes = varying_causes(profile);
  if (variation ? variation->identical() : causes.empty()) return;
  const std::string finding = variation
                                  ? "the counts vary from run to run"
                                  : fmt::format("the counts may vary from run to run, through {}", causes.front().what);
  profile.warnings.push_back(finding + ", which blurs the fit; --schedule turns makes them repeat");
}

}  // namespace

bool SizedCommand::has_size_mark() const {
  bool is_found = false;
  const auto look_in = [&](const std::string& text) {
    is_found = is_found || text.find(size_mark) != std::string::npos;
  };
  for_each_text(options, look_in);
  look_in(setup.value_or(""));
  look_in(input.value_or(""));
  return is_found;
}

std::string with_size(std::string_view text, std::optional<Count> size) {
  return size ? with_replaced(text, size_mark, std::to_string(*size)) : std::string(text);
}

SizedRuns::SizedRuns(SizedCommand command)
    : command_(std::move(command)), input_start_(isatty(STDIN_FILENO) != 0 ? -1 : lseek(STDIN_FILENO, 0, SEEK_CUR)) {}

RunOptions SizedRuns::options_for(std::optional<Count> size) const {
  RunOptions options = command_.options;
  for_each_text(options, [&](std::string& text) { text = with_size(text, size); });
  return options;
}

void SizedRuns::set_up(std::optional<Count> size) const {
  if (!command_.setup) return;
  const auto failure = run_shell("--setup", with_size(*command_.setup, size), {});
  if (failure) throw could_not_measure("{}", failure->message);
}

void SizedRuns::refuse_unsound(const Profile& profile) const {
  const std::string command = shell_quoted(profile.command);
  const std::string ending = Ending{profile.exit_status, profile.signal}.text();
  if (profile.signal == SIGINT) throw Error(ErrorKind::interrupted, fmt::format("`{}` was interrupted", command));
  if (profile.signal != 0)
    throw could_not_measure("`{}` {}; leave out that size, or mend the program", command, ending);
  if (profile.exit_status != 0 && !command_.ignores_failure) {
    throw could_not_measure("`{}` {}; if that is as it should be, add --ignore-failure", command, ending);
  }
  if (!profile.complete) {
    throw could_not_measure("`{}` was not counted completely, so its counts cannot be fitted:\n{}", command,
                            fmt::join(profile.warnings, "\n"));
  }
}

Profile SizedRuns::run(std::optional<Count> size, const std::string& only_case) {
  RunOptions options = options_for(size);
  if (!only_case.empty()) options.only_case = only_case;
  set_up(size);
  // A pipe or a terminal would give all that it has to the first size, and nothing to the others.
  const Descriptor input = opened(with_size(command_.input.value_or("/dev/null"), size), O_RDONLY);
  const Descriptor nowhere = opened("/dev/null", O_WRONLY);
  const bool rewinds = !command_.input && input_start_ >= 0;
  if (rewinds) lseek(STDIN_FILENO, input_start_, SEEK_SET);
  options.input = rewinds ? STDIN_FILENO : input.get();
  options.output = command_.shows_output ? STDERR_FILENO : nowhere.get();

  RepeatedMeasurement runs =
      repeat_command(options, [](const RunOptions& seeded, uint64_t, uint64_t) { return measure(seeded); });
  Profile& profile = runs.last.profile;
  if (command_.output && only_case.empty()) {
    write_file_atomically(with_size(*command_.output, size), encode_profile(profile, runs.last.compressed_texts));
  }
  refuse_unsound(profile);
  warn_of_variation(profile, options, runs.variation);
  return std::move(profile);
}

std::optional<std::string> SizedRuns::unread_input_warning() const {
  int waiting = 0;
  if (command_.input || input_start_ >= 0 || isatty(STDIN_FILENO) != 0) return std::nullopt;
  if (ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting == 0) return std::nullopt;
  return "the program got no standard input, since a pipe can be read only once; name a file with --stdin";
}

}  // namespace whittle
