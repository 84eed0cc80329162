#include "valgrind/arguments.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "measure/cache_geometry.h"

namespace whittle::valgrind {
namespace {

using Text = std::string_view;

constexpr Text yes_or_no = "yes|no";
constexpr Text number = "N";
constexpr Text geometry = "SIZE,WAYS,LINE";

struct Row {
  Text name;
  /// In capitals, a placeholder; otherwise the values that whittle accepts, with bars between them. Empty for a flag.
  Text values;
  Tool only_for = Tool::none;
  void (*apply)(Arguments&, Text value) = nullptr;  ///< Null where no accepted value makes a difference.
  Text help;

  [[nodiscard]] bool has_choices() const { return !values.empty() && (values.front() < 'A' || values.front() > 'Z'); }
};

template <bool Arguments::* flag>
void set_flag(Arguments& arguments, Text value) {
  arguments.*flag = value != "no";
}

template <std::string Arguments::* member>
void set_text(Arguments& arguments, Text value) {
  arguments.*member = value;
}

template <protocol::CacheGeometry Arguments::* cache>
void set_cache(Arguments& arguments, Text value) {
  const Text name = cache == &Arguments::i1 ? "--I1" : cache == &Arguments::d1 ? "--D1" : "--LL";
  arguments.*cache = parse_cache_geometry(value, name);
  arguments.cache_sim |= arguments.tool == Tool::callgrind;
}

void set_log_descriptor(Arguments& arguments, Text value) {
  arguments.log_descriptor = std::stoi(std::string(value));
  arguments.log_file.clear();
}

void add_toggle(Arguments& arguments, Text glob) {
  arguments.toggles.emplace_back(glob);
  arguments.collects_at_start = false;
}

constexpr Tool both = Tool::none;
constexpr Tool cachegrind = Tool::cachegrind;
constexpr Tool callgrind = Tool::callgrind;

constexpr auto rows = std::to_array<Row>({
    {"--tool", "cachegrind|callgrind", both, nullptr, "The tool to stand in for"},
    {"--quiet", "", both, set_flag<&Arguments::quiet>, "Print only warnings and errors"},
    {"--log-file", "FILE", both, set_text<&Arguments::log_file>, "Write the summary here; %p and %q{VAR} are expanded"},
    {"--log-fd", number, both, set_log_descriptor, "Write the summary to this descriptor"},
    {"--trace-children", yes_or_no, both, set_flag<&Arguments::traces_children>, "Count the programs that exec starts"},
    {"--trace-children-skip", "GLOBS", both, set_text<&Arguments::skipped_children>,
     "Run these programs natively all the same"},
    {"--child-silent-after-fork", yes_or_no, both, set_flag<&Arguments::silences_forks>,
     "Print no summary for a child that makes no exec"},
    {"--command-line-only", yes_or_no, both, nullptr, "Read neither VALGRIND_OPTS nor .valgrindrc"},
    {"--cache-sim", yes_or_no, both, set_flag<&Arguments::cache_sim>,
     "Simulate the caches, as Cachegrind does by default"},
    {"--branch-sim", yes_or_no, both, set_flag<&Arguments::branch_sim>, "Simulate branch prediction"},
    {"--I1", geometry, both, set_cache<&Arguments::i1>, "The first-level instruction cache"},
    {"--D1", geometry, both, set_cache<&Arguments::d1>, "The first-level data cache"},
    {"--LL", geometry, both, set_cache<&Arguments::ll>, "The last-level cache"},

    {"--cachegrind-out-file", "FILE", cachegrind, set_text<&Arguments::output_file>, "Write the counts here"},
    {"--instr-at-start", yes_or_no, cachegrind, set_flag<&Arguments::instruments_at_start>,
     "Count before the program asks to"},

    {"--callgrind-out-file", "FILE", callgrind, set_text<&Arguments::output_file>, "Write the counts here"},
    {"--instr-atstart", yes_or_no, callgrind, set_flag<&Arguments::instruments_at_start>,
     "Count before the program asks to"},
    {"--collect-atstart", yes_or_no, callgrind, set_flag<&Arguments::collects_at_start>,
     "Start each thread with collection on"},
    {"--toggle-collect", "GLOB", callgrind, add_toggle, "Toggle collection on entering and leaving these functions"},
    {"--combine-dumps", yes_or_no, callgrind, set_flag<&Arguments::combines_dumps>, "Write all dumps to one file"},
    {"--separate-threads", yes_or_no, callgrind, set_flag<&Arguments::separates_threads>, "Dump each thread apart"},
    {"--dump-instr", yes_or_no, callgrind, set_flag<&Arguments::dumps_addresses>, "Give each cost its address"},
    {"--dump-line", yes_or_no, callgrind, set_flag<&Arguments::dumps_lines>, "Give each cost its line"},
    {"--compress-strings", yes_or_no, callgrind, set_flag<&Arguments::compresses_names>, "Write each name only once"},
    {"--skip-plt", yes_or_no, callgrind, set_flag<&Arguments::skips_plt>, "Charge a PLT stub to its caller"},
    {"--simulate-cache", yes_or_no, callgrind, set_flag<&Arguments::cache_sim>},

    // These ask for what whittle does anyway.
    {"--vex-guest-chase", "no"},
    {"--vgdb", "no"},
    {"--demangle", "yes"},
    {"--time-stamp", "no"},
    {"--track-fds", "no"},
    {"--compress-pos", yes_or_no, callgrind},  // Absolute positions are valid either way.
    {"--collect-jumps", "no", callgrind},
    {"--collect-bus", "no", callgrind},
    {"--collect-systime", "no", callgrind},
    {"--cycle-estimation", "no", callgrind},
    {"--simulate-wb", "no", callgrind},
    {"--simulate-hwpref", "no", callgrind},
    {"--cacheuse", "no", callgrind},
    {"--separate-callers", "0", callgrind},
    {"--separate-recs", "1", callgrind},
    {"--dump-every-bb", "0", callgrind},
    // These concern reports of errors and leaks, of which neither tool makes any.
    {"--error-exitcode", number},
    {"--error-limit", yes_or_no},
    {"--num-callers", number},
    {"--suppressions", "FILE"},
    {"--read-inline-info", yes_or_no},
    {"--read-var-info", yes_or_no},
    {"--run-libc-freeres", yes_or_no},
    {"--run-cxx-freeres", yes_or_no},
    // These lift limits that whittle lacks: threads run in parallel, and rewritten code is always noticed.
    {"--fair-sched", "yes|no|try"},
    {"--smc-check", "none|stack|all|all-non-file"},
    {"--max-threads", number},
    {"--max-stackframe", number},
});

Text tool_name(Tool tool) { return tool == cachegrind ? "cachegrind" : "callgrind"; }

struct Given {
  std::string name;
  std::optional<std::string> value;
};

Given split(const std::string& word) {
  const size_t equals = word.find('=');
  if (equals == std::string::npos) return {word == "-q" ? "--quiet" : word};
  return {word.substr(0, equals), word.substr(equals + 1)};
}

const Row* row_named(Text name) {
  const auto* const row = std::ranges::find(rows, name, &Row::name);
  return row == rows.end() ? nullptr : row;
}

/// Takes the options before the program's name. As elsewhere in whittle, a value may also be the next word.
std::vector<Given> take_options(std::span<const std::string>& words) {
  std::vector<Given> options;
  const auto take = [&] { return std::exchange(words, words.subspan(1)).front(); };
  while (!words.empty() && words.front().starts_with('-')) {
    Given option = split(take());
    if (option.name == "--") break;
    const Row* const row = row_named(option.name);
    if (row != nullptr && !row->values.empty() && !option.value && !words.empty()) option.value = take();
    options.push_back(std::move(option));
  }
  return options;
}

std::optional<std::string> last_value(const std::vector<Given>& options, Text name) {
  const auto last = std::ranges::find(options.rbegin(), options.rend(), name, &Given::name);
  return last == options.rend() ? std::nullopt : last->value;
}

Tool chosen_tool(const std::vector<Given>& options) {
  const std::optional<std::string> name = last_value(options, "--tool");
  if (name == tool_name(cachegrind)) return cachegrind;
  if (name == tool_name(callgrind)) return callgrind;
  throw bad_input("whittle stands in only for --tool=cachegrind and --tool=callgrind; run Valgrind itself for {}",
                  name ? "--tool=" + *name : "its default tool, memcheck");
}

void check_value(const Row& row, const Given& option) {
  if (row.values.empty() && option.value) throw bad_input("{} takes no value", row.name);
  if (row.values.empty()) return;
  const std::string value = option.value.value_or("");
  if (value.empty()) throw bad_input("{0} needs a value; write {0}={1}", row.name, row.values);
  int32_t parsed = 0;
  if (row.values == number && (!absl::SimpleAtoi(value, &parsed) || parsed < 0)) {
    throw bad_input("{} takes a whole number, not '{}'", row.name, value);
  }
  if (!row.has_choices() || std::ranges::count(pieces(row.values, '|'), value) != 0) return;
  throw bad_input("whittle cannot honour {0}={1}; use {0}={2}, or run Valgrind itself", row.name, value, row.values);
}

void apply(Given option, Arguments& arguments) {
  // `--TOOL:NAME` is meant for that tool alone.
  if (const size_t colon = option.name.find(':'); colon != std::string::npos && option.name.starts_with("--")) {
    if (option.name.substr(2, colon - 2) != tool_name(arguments.tool)) return;
    option.name.erase(2, colon - 1);
  }
  if (option.name == "--tool") return;
  const Row* const row = row_named(option.name);
  if (row == nullptr) {
    throw bad_input("whittle cannot honour Valgrind's option {}; leave it out, or run Valgrind itself", option.name);
  }
  if (row->only_for != both && row->only_for != arguments.tool) {
    throw bad_input("{} is an option of --tool={}; leave it out", option.name, tool_name(row->only_for));
  }
  check_value(*row, option);
  if (row->apply != nullptr) row->apply(arguments, option.value.value_or(""));
}

}  // namespace

Arguments parse_arguments(std::span<const std::string> words, std::span<const std::string> standing) {
  std::vector<Given> options = take_options(words);
  for (const Given& option : options) {
    if (option.name == "--version") return {.request = Arguments::Request::version};
    if (option.name == "--help" || option.name == "-h" || option.name == "-?")
      return {.request = Arguments::Request::help};
  }
  if (last_value(options, "--command-line-only") != "yes") {
    std::vector<Given> earlier(standing.size());
    std::ranges::transform(standing, earlier.begin(), split);
    options.insert(options.begin(), earlier.begin(), earlier.end());
  }

  Arguments arguments{.tool = chosen_tool(options), .command = {words.begin(), words.end()}};
  arguments.cache_sim = arguments.tool == cachegrind;
  arguments.output_file = fmt::format("{}.out.%p", tool_name(arguments.tool));
  for (const Given& option : options) apply(option, arguments);
  arguments.dumps_lines |= !arguments.dumps_addresses;
  if (arguments.command.empty()) throw bad_input("there is no program to run; name one after the options");
  return arguments;
}

std::vector<OptionHelp> option_help() {
  std::vector<OptionHelp> all;
  for (const Row& row : rows) {
    if (row.help.empty()) continue;
    const Text scope = row.only_for == both ? "" : row.only_for == cachegrind ? "Cachegrind: " : "Callgrind: ";
    all.push_back({.name = std::string(row.name == "--quiet" ? "-q,--quiet" : row.name),
                   .value_name = std::string(row.has_choices() ? "" : row.values),
                   .choices = pieces(row.has_choices() ? row.values : "", '|'),
                   .help = fmt::format("{}{}", scope, row.help)});
  }
  return all;
}

}  // namespace whittle::valgrind
