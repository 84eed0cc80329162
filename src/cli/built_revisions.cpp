#include "cli/built_revisions.h"

#include "cli/project_arguments.h"
#include "measure/environment.h"
#include "project/gate/comparison.h"
#include "stopwatch/command_lines.h"

namespace whittle::cli {
namespace {

std::vector<Revision> revisions_of(const Repository& repository, const std::string& range) {
  const size_t dots = range.find("..");
  if (dots == std::string::npos) return {named_revision(repository, range), working_tree(repository)};
  const auto named = [&](const std::string& name) { return named_revision(repository, name.empty() ? "HEAD" : name); };
  return {named(range.substr(0, dots)), named(range.substr(dots + 2))};
}

/// The changes that turn our environment into `wanted`.
std::vector<std::string> replacing_ours(const std::vector<std::string>& wanted) {
  std::vector<std::string> changes = current_environment();
  for (std::string& variable : changes) variable = variable.substr(0, variable.find('='));
  changes.insert(changes.end(), wanted.begin(), wanted.end());
  return changes;
}

/// The command gets the environment that it is counted in; its clocks and randomness are the real ones.
timing::Contender contender_in(const Path& root, const Benchmark& benchmark, const timing::Launch& streams) {
  RunOptions run = benchmark.run;
  run.directory = root;
  const PreparedCommand counted = prepare_command(run);
  timing::Contender contender{.command = streams};
  timing::Launch& command = contender.command;
  command.words = run.command;
  command.words.front() = counted.executable;
  command.directory = root;
  command.variables = replacing_ours(counted.environment);
  command.timeout = run.timeout;

  const auto hook = [&](const std::string& line) -> std::optional<timing::Launch> {
    if (line.empty()) return std::nullopt;
    timing::Launch launch = timing::hook_launch(line, {}, command);
    launch.variables = replacing_ours(with_variables(environment_without_git(), run.environment));
    launch.timeout = run.timeout;
    return launch;
  };
  contender.prepare = hook(benchmark.prepare);
  contender.conclude = hook(benchmark.cleanup);
  return contender;
}

}  // namespace

BuiltRevisions::BuiltRevisions(Config config, const std::string& range)
    : config_(std::move(config)), repository_(config_.root()), revisions_(revisions_of(repository_, range)) {
  const std::vector<Edit> inputs = input_files(repository_, config_.root(), config_.inputs);
  const Measurer::Observer tell = show_activity();
  for (const Revision& revision : revisions_) {
    tell("building " + revision.label);
    if (const auto failure = trees_.emplace_back(repository_, config_.recipe).build(revision, inputs)) {
      throw could_not_measure("at {}, {}", revision.label, failure->message);
    }
  }
}

std::vector<std::string> BuiltRevisions::warnings() const {
  std::vector<std::string> warnings;
  for (const WorkTree& tree : trees_) warnings.insert(warnings.end(), tree.warnings().begin(), tree.warnings().end());
  return warnings;
}

std::vector<timing::Contender> BuiltRevisions::contenders(const Benchmark& benchmark,
                                                          const timing::Launch& streams) const {
  std::vector<timing::Contender> contenders;
  for (size_t side = 0; side < trees_.size(); ++side) {
    trees_[side].remove_leftovers();
    const std::string name = fmt::format("{} at {}", benchmark.name, revisions_[side].label);
    try {
      contenders.push_back(contender_in(trees_[side].root(), benchmark, streams));
    } catch (const Error& error) {
      throw could_not_measure("{}: {}", name, error.what());
    }
    contenders.back().name = name;
  }
  return contenders;
}

}  // namespace whittle::cli
