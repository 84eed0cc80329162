#include "measure/script_runs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/function_name.h"
#include "profile/scripts.h"

namespace whittle {
namespace {

using protocol::Language;
using protocol::ScriptFunction;

/// Without the second, every function that V8 interprets would run in one piece of code.
constexpr std::string_view node_options = "--perf-basic-prof --interpreted-frames-native-stack";
/// The map has only the code that is there at the end, so none may be freed. A JVM before 16 must still start.
constexpr std::string_view java_options =
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-MethodFlushing";

std::string_view value_of(const Environment& environment, std::string_view name) {
  for (const std::string_view variable : environment) {
    if (variable.starts_with(name) && variable.substr(name.size()).starts_with('=')) {
      return variable.substr(name.size() + 1);
    }
  }
  return "";
}

std::string silence_warning(const Interpreter& interpreter) {
  constexpr auto needs = std::to_array<std::string_view>({
      "Python 3.12 or later, and PYTHONPERFSUPPORT=1 to reach it, which -E and -I prevent; with those, add -X perf",
      "NODE_OPTIONS to reach node; have any wrapper add to that variable, and not replace it",
      "Java 16 or later, JAVA_TOOL_OPTIONS to reach it, and the JVM to exit by itself",
  });
  return fmt::format("{} named none of its script's functions; --script-functions needs {}", interpreter.path,
                     needs.at(static_cast<size_t>(interpreter.language)));
}

std::set<std::string> silence_warnings(const EngineRun& run) {
  std::set<std::string> warnings;
  for (const Interpreter& interpreter : run.interpreters) {
    if (interpreter.functions.empty()) warnings.insert(silence_warning(interpreter));
  }
  return warnings;
}

bool ran_java(const EngineRun& run) {
  return std::ranges::count(run.interpreters, Language::java, &Interpreter::language) != 0;
}

std::string java_refusal(const std::string& name) {
  return fmt::format(
      "--region {} cannot count a Java method, since a JVM names its code only when it exits; count the whole run, and "
      "use `whittle report --by script --inclusive`",
      name);
}

/// After the script's name, an option is the script's own.
bool has_node_option(std::string_view command, std::string_view option) {
  for (const auto part : command | std::views::split(' ') | std::views::drop(1)) {
    std::string word(part.begin(), part.end());
    std::ranges::replace(word, '_', '-');
    if (word == option) return true;
    if (!word.starts_with('-')) break;
  }
  return false;
}

/// V8 does not say what it has inlined. But it inlines only a function that has run, so a later name is a suspect.
std::optional<std::string> inlining_doubt(const Interpreter& node, const std::string& name) {
  using Optimiser = ScriptFunction::Optimiser;
  bool has_run = false;
  for (const ScriptFunction& function : node.functions) {
    const bool is_region = is_named_by(function, name);
    has_run |= is_region;
    if (!has_run || is_region || function.optimiser == Optimiser::none) continue;
    // A node that has used Maglev has TurboFan too, but one without Maglev may not know its option.
    const bool is_maglev = function.optimiser == Optimiser::maglev;
    if (has_node_option(node.command, is_maglev ? "--no-maglev-inlining" : "--no-turbo-inlining")) continue;
    return fmt::format("--region {} misses any calls that node inlined when it optimised {}; start with `node {}`",
                       name, function.name,
                       is_maglev ? "--no-turbo-inlining --no-maglev-inlining" : "--no-turbo-inlining");
  }
  return std::nullopt;
}

/// What the run has shown of one name that was given to `--region`.
class ScriptRegion {
 public:
  ScriptRegion(const EngineRun& run, const std::string& name) : run_(run), name_(name) {
    for (const Interpreter& interpreter : run.interpreters) {
      for (const ScriptFunction& function : interpreter.functions) {
        if (is_named_by(function, name)) matches_.try_emplace({function.file, function.name, function.line}, &function);
      }
    }
  }

  /// The ways in which calls may have gone uncounted.
  [[nodiscard]] std::set<std::string> doubts() const {
    std::set<std::string> doubts;
    if (matches_.empty()) return doubts;
    for (const ScriptFunction* function : matches_ | std::views::values) {
      if (function->language == Language::java) doubts.insert(java_refusal(name_));
      if (function->name.ends_with(".__init__") && hides_constructors(run_.profile)) {
        doubts.insert(fmt::format(
            "--region {} misses calls of {}, which Python 3.13 runs within their caller; name the caller instead",
            name_, function->name));
      }
    }
    for (const Interpreter& interpreter : run_.interpreters) {
      if (const auto doubt = inlining_doubt(interpreter, name_)) doubts.insert(*doubt);
      if (interpreter.functions.empty() && has_match_in(interpreter.language)) {
        doubts.insert(fmt::format("--region {} misses any calls in {}", name_, interpreter.path));
      }
    }
    return doubts;
  }

  /// An interpreter and its libraries have a `main`, a `run` and a `parse` of their own.
  [[nodiscard]] std::optional<std::string> ambiguity() const {
    if (matches_.empty() || name_.find_first_of("*?") != std::string::npos) return std::nullopt;
    std::vector<std::string> meanings;
    for (const ScriptFunction* function : matches_ | std::views::values) {
      meanings.push_back(fmt::format("{} in {}", function->name, function->file));
    }
    const Profile& profile = run_.profile;
    for (Index index = 0; index < profile.functions.size(); ++index) {
      const Function& function = profile.functions[index];
      if (function.object == no_index || is_script_function(profile, index) || !names_function(name_, function.name))
        continue;
      meanings.insert(meanings.begin(),
                      fmt::format("{} in {}", function.name, object_name(profile.objects[function.object])));
    }
    if (meanings.size() == 1) return std::nullopt;
    return fmt::format("--region {} counts {} functions, such as {} and {}; to count one, write FILE:NAME", name_,
                       meanings.size(), meanings.front(), meanings.back());
  }

 private:
  [[nodiscard]] bool has_match_in(Language language) const {
    return std::ranges::count(matches_ | std::views::values, language, &ScriptFunction::language) != 0;
  }

  const EngineRun& run_;
  const std::string& name_;
  std::map<std::tuple<std::string, std::string, uint32_t>, const ScriptFunction*> matches_;
};

}  // namespace

void ask_for_script_functions(Environment& environment) {
  // Where two options disagree, both node and Java take the later.
  const auto before_users = [&](std::string_view name, std::string_view options) {
    const std::string_view users = value_of(environment, name);
    return fmt::format("{}={}{}{}", name, options, users.empty() ? "" : " ", users);
  };
  std::vector changes{before_users("NODE_OPTIONS", node_options), before_users("JAVA_TOOL_OPTIONS", java_options)};
  if (value_of(environment, "PYTHONPERFSUPPORT").empty()) changes.emplace_back("PYTHONPERFSUPPORT=1");
  environment = with_variables(environment, changes);
}

std::string why_script_region_was_missed(const EngineRun& run, const RunOptions& options, const std::string& name) {
  if (run.interpreters.empty()) return "";
  if (ran_java(run)) return '\n' + java_refusal(name);
  if (!options.settings.script_functions) return "\nIf it is a function of a script, add --script-functions";
  std::string reasons;
  for (const std::string& warning : silence_warnings(run)) reasons += '\n' + warning;
  return reasons;
}

void check_script_functions(EngineRun& run, const RunOptions& options) {
  if (!options.settings.script_functions) return;
  Profile& profile = run.profile;
  std::set<std::string> warnings = silence_warnings(run);
  if (run.interpreters.empty()) warnings.insert("--script-functions did nothing, as no Python, node or Java ran");
  bool is_in_doubt = false;
  for (const std::string& name : options.region_functions) {
    // A method that was never compiled has no name, so what was counted may be its namesake in the JVM.
    if (ran_java(run)) warnings.insert(java_refusal(name));
    const ScriptRegion region(run, name);
    if (const auto ambiguity = region.ambiguity()) warnings.insert(*ambiguity);
    const std::set<std::string> doubts = region.doubts();
    warnings.insert(doubts.begin(), doubts.end());
    is_in_doubt |= !doubts.empty();
  }
  profile.warnings.insert(profile.warnings.begin(), warnings.begin(), warnings.end());
  if (!is_in_doubt) return;
  profile.complete = false;
  profile.mark_unrepeatable("it was not counted completely");
}

}  // namespace whittle
