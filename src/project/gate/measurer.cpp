#include "project/gate/measurer.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "project/store/conditions.h"
#include "workspace/hashing.h"
#include "workspace/toolchain.h"
#include "workspace/work_tree.h"

namespace whittle {
namespace {

/// Makes a run in a work tree read as if it had been in the user's checkout.
void relocate(BenchmarkRun& run, const Path& work_tree, const Path& checkout) {
  const auto move = [&](std::string& text) { text = with_replaced(text, work_tree.native(), checkout.native()); };
  run.result.failure = with_replaced(run.result.failure, work_tree.native() + '/', "");
  move(run.result.failure);
  for (auto& [name, compiled] : run.result.compilations) std::ranges::for_each(compiled.producers, move);
  if (!run.profile) return;
  move(run.profile->directory);
  std::ranges::for_each(run.profile->warnings, move);
  for (Process& process : run.profile->processes) move(process.command);
  for (Object& object : run.profile->objects) {
    move(object.path);
    std::ranges::for_each(object.producers, move);
  }
  for (SourceFile& file : run.profile->files) {
    move(file.path);
    move(file.build_directory);
  }
}

/// Source that is newer than the code compiled from it: the build's rules lack a dependency.
bool ran_stale_code(const BenchmarkRun& run, const Path& work_tree) {
  return run.profile && std::ranges::any_of(run.profile->files, [&](const SourceFile& file) {
           return file.stale && is_inside(file.path, work_tree);
         });
}

}  // namespace

const std::string& label_of(const Subject& subject) {
  return std::visit([](const auto& either) -> const std::string& { return either.label; }, subject);
}

void build_in_place(const Config& config, int output) {
  const ProcessOptions options{.directory = config.root(), .output = output, .timeout = config.recipe.build_timeout};
  if (const auto failure = run_shell("the build", config.recipe.build, options))
    throw could_not_measure("{}", failure->message);
}

Measurer::Measurer(Config config, Observer observer)
    : config_(std::move(config)), observer_(std::move(observer)), store_(Store::of_project(config_.root())) {
  std::vector<std::string> surroundings{config_.recipe.build, toolchain_fingerprint(config_.recipe)};
  if (config_.points.empty()) {
    repository_.emplace(config_.root());
    inputs_ = input_files(*repository_, config_.root(), config_.inputs);
    surroundings.push_back(config_.root().lexically_relative(repository_->top()));
    surroundings.push_back(WorkTree::path_shape(*repository_));
    for (const Edit& input : inputs_) surroundings.insert(surroundings.end(), {input.path, input.fingerprint});
  } else {
    build_in_place(config_, captured_stream);
    for (const std::string& input : config_.inputs)
      surroundings.push_back(series_input_fingerprint(config_.root() / input));
  }
  for (const Benchmark& benchmark : config_.benchmarks) {
    conditions_.push_back(conditions_name(benchmark, surroundings, machine_facts_for(benchmark.run)));
  }
}

bool Measurer::still_holds(const Result& result, const Benchmark& benchmark) const {
  if (result.status == Status::timeout) {
    const std::chrono::milliseconds reached(result.timeout_ms);
    return reached == benchmark.run.timeout || reached == config_.recipe.build_timeout;
  }
  return std::ranges::all_of(result.outside_files, [&](const auto& file) {
    const auto& [name, hash] = file;
    return hash_of_stable_file(name.starts_with('/') ? name : config_.root().native() + '/' + name) == hash;
  });
}

Measurer::Lookup Measurer::look_up(const Subject& subject, Reuse reuse) const {
  Lookup lookup;
  for (size_t index = 0; index < config_.benchmarks.size(); ++index) {
    const Benchmark& benchmark = config_.benchmarks[index];
    const auto* point = std::get_if<SeriesPoint>(&subject);
    StoreKey key{conditions_[index], point != nullptr
                                         ? series_revision(point->laid_over(benchmark), point->label, config_.root())
                                         : std::get<Revision>(subject).id()};
    std::optional<Result> result = reuse == Reuse::none ? std::nullopt : store_.result(key);
    if (!result || (!result->ok() && reuse != Reuse::all) || !still_holds(*result, benchmark)) {
      lookup.missing.push_back(index);
      result.emplace();
    }
    lookup.outcomes.push_back({std::move(key), std::move(*result)});
  }
  return lookup;
}

std::optional<std::vector<Outcome>> Measurer::stored(const Subject& subject, Reuse reuse) const {
  Lookup lookup = look_up(subject, reuse);
  return lookup.missing.empty() ? std::optional(std::move(lookup.outcomes)) : std::nullopt;
}

std::vector<Outcome> Measurer::outcomes(const Subject& subject, Reuse reuse) {
  Lookup lookup = look_up(subject, reuse);
  if (lookup.missing.empty()) return std::move(lookup.outcomes);
  store_.prepare();
  const Descriptor claim = store_.claim(lookup.outcomes.front().key.revision);
  lookup = look_up(subject, reuse);  // Whoever held the claim may have done the work.
  if (!lookup.missing.empty()) std::visit([&](const auto& either) { measure_missing(either, lookup); }, subject);
  return std::move(lookup.outcomes);
}

void Measurer::measure_missing(const Revision& revision, Lookup& lookup) {
  WorkTree tree(*repository_, config_.recipe);
  tell("building " + revision.label);
  std::optional<CommandFailure> failure = tree.build(revision, inputs_);
  for (const size_t index : lookup.missing) {
    const Benchmark& benchmark = config_.benchmarks[index];
    const auto attempt = [&] {
      if (failure) return failed_run(Status::build_failed, *failure);
      tell(fmt::format("measuring {} at {}", benchmark.name, revision.label));
      return run_benchmark(benchmark, {tree.root(), tree.top()});
    };
    BenchmarkRun run = attempt();
    if (tree.last_build_was_incremental() && ran_stale_code(run, tree.top())) {
      tell("rebuilding " + revision.label);
      tree.distrust();
      failure = tree.build(revision, inputs_);
      run = attempt();
    }
    tree.remove_leftovers();
    relocate(run, tree.top(), repository_->top());
    record(std::move(run), lookup.outcomes[index]);
  }
  const std::scoped_lock lock(mutex_);
  warnings_.insert(tree.warnings().begin(), tree.warnings().end());
}

void Measurer::measure_missing(const SeriesPoint& point, Lookup& lookup) {
  for (const size_t index : lookup.missing) {
    const Benchmark benchmark = point.laid_over(config_.benchmarks[index]);
    tell(fmt::format("measuring {} at {}", benchmark.name, point.label));
    BenchmarkRun run = run_benchmark(benchmark, {.root = config_.root()});
    // Unlike a commit, a build that is missing or broken can be mended under the same name.
    run.worth_keeping &= run.result.ok() || run.result.status == Status::timeout;
    record(std::move(run), lookup.outcomes[index]);
  }
}

void Measurer::record(BenchmarkRun run, Outcome& outcome) const {
  if (run.worth_keeping) store_.put(outcome.key, run.result, run.profile);
  outcome.result = std::move(run.result);
  outcome.is_fresh = true;
}

void Measurer::tell(const std::string& activity) const {
  if (observer_) observer_(activity);
}

std::vector<std::string> Measurer::warnings() const {
  const std::scoped_lock lock(mutex_);
  return {warnings_.begin(), warnings_.end()};
}

}  // namespace whittle
