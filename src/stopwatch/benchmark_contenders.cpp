#include "stopwatch/benchmark_contenders.h"

#include "base/error.h"
#include "measure/environment.h"
#include "stopwatch/command_lines.h"

namespace whittle::stopwatch {
namespace {

/// The changes that turn our environment into `wanted`.
std::vector<std::string> replacing_ours(const std::vector<std::string>& wanted) {
  std::vector<std::string> changes = current_environment();
  for (std::string& variable : changes) variable = variable.substr(0, variable.find('='));
  changes.insert(changes.end(), wanted.begin(), wanted.end());
  return changes;
}

/// The command gets the environment that it is counted in; its clocks and randomness are the real ones.
Contender contender_in(const Path& root, const Benchmark& benchmark, const Invocation& streams) {
  RunOptions run = benchmark.run;
  run.directory = root;
  const PreparedCommand counted = prepare_command(run);
  Contender contender{.command = streams};
  Invocation& command = contender.command;
  command.words = run.command;
  command.words.front() = counted.executable;
  command.directory = root;
  command.variables = replacing_ours(counted.environment);
  command.timeout = run.timeout;

  const auto hook = [&](const std::string& line) -> std::optional<Invocation> {
    if (line.empty()) return std::nullopt;
    Invocation invocation = hook_invocation(line, {}, command);
    invocation.variables = replacing_ours(with_variables(environment_without_git(), run.environment));
    invocation.timeout = run.timeout;
    return invocation;
  };
  contender.prepare = hook(benchmark.prepare);
  contender.conclude = hook(benchmark.cleanup);
  return contender;
}

}  // namespace

std::vector<Contender> benchmark_contenders(const BuiltRevisions& revisions, const Benchmark& benchmark,
                                            const Invocation& streams) {
  std::vector<Contender> contenders;
  for (const auto& [revision, tree] : revisions.sides()) {
    tree.remove_leftovers();
    const std::string name = fmt::format("{} at {}", benchmark.name, revision.label);
    try {
      contenders.push_back(contender_in(tree.root(), benchmark, streams));
    } catch (const Error& error) {
      throw could_not_measure("{}: {}", name, error.what());
    }
    contenders.back().name = name;
  }
  return contenders;
}

}  // namespace whittle::stopwatch
