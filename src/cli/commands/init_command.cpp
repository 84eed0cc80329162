#include "base/text.h"
#include "cli/commands/commands.h"
#include "output/terminal.h"
#include "project/config/init.h"
#include "workspace/git.h"

namespace whittle::cli {
namespace {

/// For a hint only, so neither git nor a repository need be there.
std::string main_branch() {
  const auto has = [](const std::string& branch) {
    return git_answer(".", {"rev-parse", "--verify", "--quiet", branch}).has_value();
  };
  try {
    return !has("main") && has("master") ? "master" : "main";
  } catch (const Error&) {
    return "main";
  }
}

int run_init() {
  const Path file = "whittle.toml";
  if (std::error_code error; exists(symlink_status(file, error))) {
    throw bad_input("there is a whittle.toml here already; edit it, or delete it to start again");
  }
  const StarterConfig starter = starter_config(std::filesystem::current_path());
  write_file_atomically(file, starter.text);

  if (starter.suites != 0) {
    print_text(stdout,
               fmt::format("Wrote whittle.toml for the {} of this {} project.\n"
                           "Measure it with `whittle run`, or gate a change with `whittle check --against {}`.\n",
                           starter.suites == 1 ? "benchmark suite" : fmt::format("{} benchmark suites", starter.suites),
                           starter.kind, main_branch()));
    return 0;
  }
  const std::string program = printable(starter.program);
  const std::string found = starter.kind.empty()
                                ? ". No project of a kind that whittle knows is here, so set its `build`"
                                : fmt::format(" for this {} project", starter.kind);
  const std::string next = starter.program_is_known
                               ? fmt::format("Give {} the arguments for a typical piece of work", program)
                               : fmt::format("Put your program and its arguments in place of {}", program);
  print_text(stdout, fmt::format("Wrote whittle.toml{}.\n{}, then try `whittle run`.\n", found, next));
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Start a whittle.toml for the benchmark suites or the program of the project in this folder",
          .examples = {"whittle init"},
          .run = run_init};
}

}  // namespace whittle::cli
