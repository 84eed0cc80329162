#include <memory>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "output/terminal.h"
#include "project/config/project_folder.h"
#include "project/history/pruning.h"
#include "project/store/store.h"
#include "workspace/work_tree.h"

namespace whittle::cli {
namespace {

struct StoreArguments {
  std::vector<std::string> folders;
  std::vector<std::string> ranges;
  bool series = false;
  bool work_trees = false;
};

Path project_root() { return find_project_folder().value_or(std::filesystem::current_path()); }

int run_merge(const StoreArguments& arguments) {
  const Store store = Store::of_project(project_root());
  for (const std::string& folder : arguments.folders) {
    const Store::Merged merged = store.merge(folder);
    print_text(stdout, fmt::format("{}: {} added, {} known already\n", printable(folder), merged.added, merged.known));
    if (merged.damaged == 0) continue;
    print_warnings({{fmt::format("{} of the results in {} could not be read, and will be measured again when needed",
                                 merged.damaged, folder)}});
  }
  return 0;
}

int run_prune(const StoreArguments& arguments) {
  const Store store = Store::of_project(project_root());
  if (arguments.series && !arguments.ranges.empty()) {
    throw bad_input("a series has no commits to keep; leave out --keep or --series");
  }
  const Store::Pruned pruned =
      arguments.series ? prune_series(store) : prune_commits(store, Repository(project_root()), arguments.ranges);
  print_text(stdout, fmt::format("Results: {} removed ({} bytes), {} kept\n", pruned.removed,
                                 with_commas(static_cast<Count>(pruned.freed_bytes)), pruned.kept));
  if (arguments.work_trees) {
    print_text(stdout, fmt::format("Work trees: {} removed\n", WorkTree::remove_all(Repository(project_root()))));
  }
  return 0;
}

}  // namespace

Command store_command() {
  const auto arguments = std::make_shared<StoreArguments>();
  Command merge{.name = "merge",
                .summary = "Add the results of other stores to this project's",
                .examples = {"whittle store merge shards/*"},
                .options = {{.names = "DIR",
                             .destination = &arguments->folders,
                             .help = "A store, or a project that has one",
                             .required = true}},
                .run = [arguments] { return run_merge(*arguments); }};
  Command prune{.name = "prune",
                .summary = "Remove the results of uncommitted edits, and of commits that no branch or tag reaches",
                .examples = {"whittle store prune", "whittle store prune --keep v2.0..main --work-trees"},
                .options = {{"--keep", &arguments->ranges, "Keep only these commits; may be repeated", "RANGE"},
                            {"--series", &arguments->series, "Remove the results of series instead"},
                            {"--work-trees", &arguments->work_trees, "Also delete the idle work trees"}},
                .run = [arguments] { return run_prune(*arguments); }};
  return {.name = "store",
          .summary = "Merge or prune the stored results",
          .examples = {"whittle store merge shards/*", "whittle store prune --keep v2.0..main"},
          .subcommands = {std::move(merge), std::move(prune)}};
}

}  // namespace whittle::cli
