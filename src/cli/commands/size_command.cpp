#include <algorithm>
#include <memory>

#include "cli/commands/commands.h"
#include "cli/print_report.h"
#include "report/diff/size_report.h"

namespace whittle::cli {
namespace {

struct SizeArguments {
  std::string file;
  std::optional<std::string> new_file;
  std::string by = "section";
  int64_t limit = 20;
  bool all = false;
  bool json = false;
};

int run_size(const SizeArguments& arguments) {
  if (arguments.limit < 0) throw bad_input("--limit takes a number from 0 up");
  const auto by =
      static_cast<SizeBy>(std::ranges::find(size_grouping_names, arguments.by) - size_grouping_names.begin());
  const size_t rows = arguments.all ? 0 : arguments.limit;
  const Terminal terminal = Terminal::of(stdout);
  const SizeReport first = measure_sizes(arguments.file, by);
  if (!arguments.new_file) {
    print_report(
        arguments.json, first.warnings, [&] { return size_text(first, terminal, rows); },
        [&](JsonWriter& json) { write_size_fields(json, first); });
    return 0;
  }
  const SizeReport second = measure_sizes(*arguments.new_file, by);
  std::vector<std::string> warnings = first.warnings;
  warnings.insert(warnings.end(), second.warnings.begin(), second.warnings.end());
  print_report(
      arguments.json, warnings, [&] { return size_diff_text(first, second, terminal, rows); },
      [&](JsonWriter& json) { write_size_diff_fields(json, first, second); });
  return 0;
}

}  // namespace

Command size_command() {
  const auto arguments = std::make_shared<SizeArguments>();
  return {
      .name = "size",
      .summary = "Show where the bytes of a binary go, or how they changed",
      .examples = {"whittle size app", "whittle size libparse.a --by file", "whittle size old/app new/app --by symbol"},
      .options =
          {
              {.names = "FILE",
               .destination = &arguments->file,
               .help = "An executable, library, object or archive",
               .required = true},
              {"NEW_FILE", &arguments->new_file, "A later build of it, to show the change"},
              {"--by",
               &arguments->by,
               "What a row is (default section)",
               "WHAT",
               {size_grouping_names.begin(), size_grouping_names.end()}},
              {"-n,--limit", &arguments->limit, "Rows to show (default 20)", "N"},
              {"--all", &arguments->all, "Show every row"},
              {"--json", &arguments->json, "Print JSON, with every row"},
          },
      .run = [arguments] { return run_size(*arguments); },
  };
}

}  // namespace whittle::cli
