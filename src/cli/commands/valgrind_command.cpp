#include "cli/commands/valgrind_command.h"

#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <memory>

#include "base/files.h"
#include "cli/parser.h"
#include "cli/process_setup.h"
#include "valgrind/log_text.h"
#include "valgrind/stand_in.h"
#include "valgrind/standing_options.h"

namespace whittle::cli {
namespace {

/// Valgrind's status for a bad option.
constexpr auto bad_option_status = static_cast<ExitStatus>(1);

void die_of(int signal) {
  prctl(PR_SET_DUMPABLE, 0);  // A core of whittle's would replace the program's.
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
}

int run_words(const std::vector<std::string>& words) {
  using Request = valgrind::Arguments::Request;
  const valgrind::Arguments arguments = valgrind::parse_arguments(words, valgrind::standing_options());
  if (arguments.request == Request::help) return parse_and_run({valgrind_command()}, {"valgrind", "--help"});
  if (arguments.request == Request::version) {
    fmt::print("{}\n", valgrind::version_text);
    return 0;
  }
  reserve_heap();
  const Ending ending = valgrind::stand_in(arguments);
  if (ending.signal != 0) die_of(ending.signal);
  return ending.status;
}

}  // namespace

Command valgrind_command() {
  struct Unused {
    bool flag = false;
    std::string text;
    int64_t number = 0;
    std::vector<std::string> command;
  };
  const auto unused = std::make_shared<Unused>();
  std::vector<Option> options;
  for (const valgrind::OptionHelp& option : valgrind::option_help()) {
    const bool is_flag = option.value_name.empty() && option.choices.empty();
    const Destination value = option.value_name == "N" ? Destination(&unused->number) : &unused->text;
    options.push_back({option.name, is_flag ? &unused->flag : value, option.help, option.value_name, option.choices});
  }
  options.push_back({"--version", &unused->flag, "Print the release of Valgrind whose defaults these are"});
  options.push_back({"PROGRAM", &unused->command, "The program and its arguments"});
  return {.name = "valgrind",
          .summary = "Stand in for Cachegrind and Callgrind, also through a link named valgrind",
          .examples = {"whittle valgrind --tool=cachegrind --cache-sim=no ./app input.txt",
                       "whittle valgrind --tool=callgrind --toggle-collect='parse_*' ./app"},
          .options = std::move(options),
          .run = [unused] { return run_words(unused->command); }};
}

std::optional<std::vector<std::string>> valgrind_arguments(std::span<char* const> words) {
  if (!words.empty() && Path(words[0]).filename() == "valgrind")
    return std::vector<std::string>(words.begin() + 1, words.end());
  if (words.size() > 1 && std::string_view(words[1]) == "valgrind")
    return std::vector<std::string>(words.begin() + 2, words.end());
  return std::nullopt;
}

int run_as_valgrind(const std::vector<std::string>& words) {
  // A command without options gets the parser's reports of errors, and none of its syntax.
  const Command command{.name = "valgrind",
                        .run = [&] { return run_words(words); },
                        .bad_input_status = [] { return bad_option_status; }};
  return parse_and_run({command}, {"valgrind"});
}

}  // namespace whittle::cli
