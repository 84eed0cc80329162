#include "cli/completion.h"

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "project/config/config.h"

namespace whittle::cli {
namespace {

/// How far the words before the cursor have come.
struct Position {
  const Command* command = nullptr;
  const Option* awaiting_value = nullptr;
  size_t positionals = 0;
};

const Option* option_named(const Command& command, std::string_view name) {
  const auto option = std::ranges::find_if(
      command.options, [&](const Option& each) { return std::ranges::count(pieces(each.names, ','), name) != 0; });
  return option == command.options.end() || option->is_positional() ? nullptr : &*option;
}

const Option* positional_at(const Command& command, size_t index) {
  for (const Option& option : command.options) {
    if (!option.is_positional()) continue;
    if (option.repeats() || index == 0) return &option;
    --index;
  }
  return nullptr;
}

Position position_after(const Command& root, std::span<const std::string> words) {
  Position position{&root};
  int values_wanted = 0;
  for (const std::string& word : words) {
    const std::vector<Command>& subcommands = position.command->subcommands;
    if (values_wanted > 0) {
      --values_wanted;
    } else if (word.starts_with('-')) {
      position.awaiting_value = option_named(*position.command, word);
      if (position.awaiting_value != nullptr && !position.awaiting_value->is_flag()) {
        values_wanted = position.awaiting_value->values_each_time;
      }
    } else if (const auto named = std::ranges::find(subcommands, word, &Command::name); named != subcommands.end()) {
      position.command = &*named;
    } else {
      ++position.positionals;
    }
  }
  if (values_wanted == 0) position.awaiting_value = nullptr;
  return position;
}

std::vector<std::string> revision_names() {
  const ProcessResult listed =
      run_process({"git", "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/tags", "refs/remotes"});
  std::vector<std::string> names = pieces(listed.output, '\n');
  if (!names.empty()) names.emplace_back("HEAD");
  return names;
}

/// An option's placeholder says what it takes.
Completion values_of(const Option& option) {
  const std::string& placeholder = option.is_positional() ? option.names : option.value_name;
  const auto is_any_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, placeholder) > 0;
  };
  const bool is_revision = is_any_of({"REV", "RANGE", "GOOD", "BAD"});
  const bool is_benchmark = placeholder == "BENCHMARK" || option.names == "--benchmark";
  const bool is_text = std::holds_alternative<std::string*>(option.destination) ||
                       std::holds_alternative<std::optional<std::string>*>(option.destination) || option.repeats();

  Completion completion{.files = is_text && option.choices.empty() && !is_revision && !is_benchmark};
  std::vector<std::string> values = option.choices;
  try {
    if (is_revision || is_any_of({"OLD", "NEW"})) values = revision_names();
    if (is_benchmark) values = read_project_config().benchmark_names;
  } catch (const Error&) {  // The middle of a command line is no place for a complaint.
    values.clear();
  }
  for (std::string& value : values) completion.candidates.push_back({std::move(value)});
  return completion;
}

Completion option_names(const Command& command) {
  Completion completion{.candidates = {{"--help", "Print the help and exit"}}};
  for (const Option& option : command.options) {
    const std::string long_name = option.names.substr(option.names.rfind(',') + 1);
    if (!option.is_positional()) completion.candidates.push_back({long_name, option.help});
  }
  return completion;
}

Completion anything_at(const Position& position, const std::string& typed) {
  const Command& command = *position.command;
  if (position.awaiting_value != nullptr) return values_of(*position.awaiting_value);
  if (const size_t equals = typed.find('='); typed.starts_with("--") && equals != std::string::npos) {
    const Option* option = option_named(command, typed.substr(0, equals));
    Completion completion = option != nullptr ? values_of(*option) : Completion{};
    for (Completion::Candidate& candidate : completion.candidates) candidate.word.insert(0, typed, 0, equals + 1);
    return completion;
  }
  if (typed.starts_with('-')) return option_names(command);
  if (const Option* positional = positional_at(command, position.positionals)) return values_of(*positional);
  Completion completion;
  for (const Command& subcommand : command.subcommands) {
    if (!subcommand.hidden) completion.candidates.push_back({subcommand.name, subcommand.summary});
  }
  return completion;
}

}  // namespace

Completion complete(const std::vector<Command>& commands, std::span<const std::string> words) {
  bool version = false;
  const Command root{.options = {{"--version", &version, "Print the version and exit"}}, .subcommands = commands};
  const std::span before = words.first(words.size() - 1);
  const Position position = position_after(root, before);
  if (const auto dashes = std::ranges::find(before, "--"); dashes != before.end()) {
    if (position.command->trailing_command == nullptr) return {.files = true};
    return {.command_words = static_cast<size_t>(before.end() - dashes)};
  }
  Completion completion = anything_at(position, words.back());
  std::erase_if(completion.candidates,
                [&](const auto& candidate) { return !candidate.word.starts_with(words.back()); });
  return completion;
}

}  // namespace whittle::cli
