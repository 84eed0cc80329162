#include "valgrind/stand_in.h"

#include <absl/strings/str_join.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"
#include "measure/stretches_engine.h"
#include "valgrind/file_name.h"
#include "valgrind/log_text.h"
#include "valgrind/output_text.h"

namespace whittle::valgrind {
namespace {

void warn(const std::string& message) { write_all(STDERR_FILENO, "whittle: warning: " + printable(message) + '\n'); }

/// Where the messages of each process go. Unlike the counts they are not written in one step, since the opening lines
/// must be there while the program runs.
class Log {
 public:
  explicit Log(const Arguments& arguments) : arguments_(arguments) {
    if (arguments.log_file.empty() && fcntl(arguments.log_descriptor, F_GETFD) < 0) {
      throw bad_input("--log-fd={} is not open; open it, or use --log-file", arguments.log_descriptor);
    }
  }

  /// Makes the process's file even where `-q` leaves it empty.
  void write(int64_t pid, const std::string& messages) {
    const std::string_view text = arguments_.quiet ? std::string_view() : messages;
    if (arguments_.log_file.empty()) {
      write_all(arguments_.log_descriptor, text);
      return;
    }
    const std::string path = expanded_file_name(arguments_.log_file, pid);
    const bool is_new = started_.insert(path).second;
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (is_new ? O_TRUNC : 0), 0666));
    if (!file || !write_all(file.get(), text)) {
      throw bad_input("cannot write the log {}: {}; choose another --log-file", path, errno_text());
    }
  }

  [[nodiscard]] bool has_file_of_its_own(int64_t pid) const {
    return !arguments_.log_file.empty() && !started_.contains(expanded_file_name(arguments_.log_file, pid));
  }

 private:
  const Arguments& arguments_;
  std::set<std::string> started_;
};

StretchedRun measure_command(const Arguments& arguments) {
  const bool is_callgrind = arguments.tool == Tool::callgrind;
  protocol::ValgrindSettings valgrind{arguments.tool, arguments.separates_threads};
  if (arguments.skipped_children.size() >= valgrind.skipped_children.size()) {
    throw bad_input("--trace-children-skip is over {} bytes; use shorter globs", valgrind.skipped_children.size() - 1);
  }
  arguments.skipped_children.copy(valgrind.skipped_children.data(), valgrind.skipped_children.size());
  return measure_stretches({.command = arguments.command,
                            .settings = {.wait_for_start = !arguments.instruments_at_start,
                                         .poses_as_valgrind = true,
                                         .regions_toggle = is_callgrind,
                                         .collects_at_start = arguments.collects_at_start,
                                         .counts_children = arguments.traces_children,
                                         .calls = is_callgrind,
                                         .cache_sim = arguments.cache_sim,
                                         .branch_sim = arguments.branch_sim,
                                         .i1 = arguments.i1,
                                         .d1 = arguments.d1,
                                         .ll = arguments.ll},
                            .region_functions = arguments.toggles},
                           valgrind);
}

/// Valgrind becomes the command, so its caller looks for files under the ID of the process that it started: ours.
void give_command_our_pid(std::vector<ProgramRun>& programs) {
  if (programs.empty()) return;
  const int64_t real = programs.front().pid;
  for (ProgramRun& program : programs) {
    if (program.parent_pid == 0) {
      program.pid = getpid();
      program.parent_pid = getppid();
    } else if (program.parent_pid == real) {
      program.parent_pid = getpid();
    }
  }
}

class OutputFiles {
 public:
  OutputFiles(const Arguments& arguments, const Profile& whole) : arguments_(arguments), whole_(whole) {}

  /// Returns the sum of all that it wrote.
  Costs write(const ProgramRun& program) {
    const std::string base = expanded_file_name(arguments_.output_file, program.pid);
    Costs totals(event_names(arguments_).size());
    std::string combined;
    for (const Part& part : parts_of(program, arguments_.separates_threads)) {
      const PartCosts costs = costs_of(part, whole_, arguments_);
      add_costs(totals, costs.totals);
      if (arguments_.tool == Tool::cachegrind) {
        save(base, cachegrind_output(program, costs, whole_, arguments_));
      } else if (arguments_.combines_dumps) {
        combined += callgrind_output(program, part, costs, whole_, arguments_, combined.empty());
      } else {
        const std::string dump = part.is_last ? "" : fmt::format(".{}", part.number);
        const std::string thread = part.thread == 0 ? "" : fmt::format("-{:02}", part.thread);
        save(fmt::format("{}{}{}", base, dump, thread),
             callgrind_output(program, part, costs, whole_, arguments_, true));
      }
    }
    // Callgrind makes this file first, and leaves it empty if each thread has its own.
    if (!combined.empty() || (arguments_.separates_threads && !program.ended_by_exec)) save(base, combined);
    return totals;
  }

  void warn_of_losses() const {
    if (!overwritten_.empty()) {
      warn(fmt::format("{} has only the last of several programs' counts; put %p in its name", overwritten_));
    }
  }

 private:
  void save(const std::string& path, const std::string& text) {
    std::error_code error;
    // A script that wants only the summary names /dev/null, and has no use for /dev/null.1 either.
    if (arguments_.output_file == "/dev/null") return;
    const bool has_counts = std::exchange(has_counts_[path], !text.empty());
    if (has_counts && std::filesystem::is_regular_file(path, error)) overwritten_ = path;
    try {
      write_file_atomically(path, text);
    } catch (const Error& failure) {
      throw could_not_measure("{}", failure.what());
    }
  }

  const Arguments& arguments_;
  const Profile& whole_;
  std::map<std::string, bool> has_counts_;  ///< By path.
  std::string overwritten_;
};

}  // namespace

Ending stand_in(const Arguments& arguments) {
  const int64_t our_pid = getpid();
  check_writable(expanded_file_name(arguments.output_file, our_pid));
  Log log(arguments);
  log.write(our_pid, opening_lines(arguments, our_pid, getppid(), absl::StrJoin(arguments.command, " ")));

  StretchedRun run = measure_command(arguments);
  give_command_our_pid(run.programs);
  // The command's own process comes last, as it does under Valgrind when it waits for its children.
  std::ranges::stable_partition(run.programs, [&](const ProgramRun& program) { return program.pid != our_pid; });
  OutputFiles files(arguments, run.profile);
  bool has_command_ended = false;
  bool is_first_of_command = true;
  for (const ProgramRun& program : run.programs) {
    const Costs totals = files.write(program);
    const bool is_command = program.pid == our_pid;
    const bool is_announced = is_command && std::exchange(is_first_of_command, false);
    if (program.ended_by_exec || (program.began_by_fork && arguments.silences_forks)) continue;
    if (!is_announced && (!program.began_by_fork || log.has_file_of_its_own(program.pid))) {
      log.write(program.pid, opening_lines(arguments, program.pid, program.parent_pid, program.command));
    }
    if (is_command && run.profile.signal != 0) log.write(our_pid, signal_lines(our_pid, run.profile.signal));
    log.write(program.pid, summary_lines(arguments, program.pid, totals));
    has_command_ended |= is_command;
  }

  files.warn_of_losses();
  for (const std::string& warning : run.profile.warnings) warn(warning);
  if (!has_command_ended && !arguments.traces_children) {
    warn(fmt::format("{} became another program by exec, so it has no counts; add --trace-children=yes",
                     arguments.command.front()));
  }
  return {.status = run.profile.exit_status, .signal = run.profile.signal};
}

}  // namespace whittle::valgrind
