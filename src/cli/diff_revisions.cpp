#include "cli/diff_revisions.h"

#include "formats/any_profile.h"

namespace whittle::cli {
namespace {

bool names_a_revision(const std::string& name) {
  if (names_a_profile(name)) return false;
  std::error_code error;
  const bool is_file = std::filesystem::exists(name, error);
  if (!find_program("git") || !git_answer({}, {"rev-parse", "--show-toplevel"})) {
    if (is_file) return false;
    throw bad_input("cannot read {}: {}, and no git repository here has revisions; check the path", name,
                    errno_text(ENOENT));
  }
  const Repository repository(".");
  if (is_file) return repository.find_commit(name).has_value();
  try {
    return !repository.commit(name).empty();
  } catch (const Error& failure) {
    throw bad_input("there is no file {}, and {}", name, failure.what());
  }
}

}  // namespace

bool names_revisions(const std::optional<std::string>& old_name, const std::optional<std::string>& new_name) {
  const bool is_revision = old_name && names_a_revision(*old_name);
  if (!new_name || names_a_revision(*new_name) == is_revision) return is_revision;
  throw bad_input("{} is a file and {} a revision, and they were not measured alike; name two of a kind",
                  is_revision ? *new_name : *old_name, is_revision ? *old_name : *new_name);
}

RevisionComparison compare_named_revisions(const std::string& old_name, const std::optional<std::string>& new_name,
                                           const ProjectArguments& arguments, bool needs_calls, bool needs_scripts) {
  Config config = arguments.applied_to(read_project_config());
  for (Benchmark& benchmark : config.benchmarks) {
    benchmark.run.settings.calls |= needs_calls;
    benchmark.run.settings.script_functions |= needs_scripts;
  }
  Measurer measurer(std::move(config), show_activity());
  const Repository& repository = measurer.repository();
  return compare_revisions(measurer, named_revision(repository, old_name),
                           new_name ? named_revision(repository, *new_name) : working_tree(repository),
                           arguments.event);
}

}  // namespace whittle::cli
