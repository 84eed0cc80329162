#include <fmt/ranges.h>
#include <unistd.h>

#include <memory>

#include "analysis/rollup/blame.h"
#include "analysis/rollup/call_graph.h"
#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/derived_events.h"
#include "analysis/rollup/inclusive.h"
#include "analysis/rollup/rollup.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/case_option.h"
#include "cli/commands/commands.h"
#include "cli/cost_view_options.h"
#include "formats/any_profile.h"
#include "formats/callgrind/callgrind_writer.h"
#include "formats/folded_writer.h"
#include "formats/pprof_writer.h"
#include "output/terminal.h"
#include "project/run/in_place.h"
#include "project/store/recent_runs.h"
#include "report/profile/feedback.h"
#include "report/profile/lcov.h"
#include "report/profile/tracker_json.h"

namespace whittle::cli {
namespace {

struct ExportArguments {
  std::optional<std::string> profile;
  std::string format;
  std::optional<std::string> output;
  std::optional<std::string> event;
  std::optional<std::string> name;
  std::optional<std::string> object;
  CaseOption chosen_case;
  std::string by = "function";
  bool all = false;

  [[nodiscard]] bool is_for_tracker() const { return format == "bencher" || format == "github-benchmark"; }
  [[nodiscard]] bool is_for_optimiser() const { return format == "llvm-sample" || format == "bolt"; }
  [[nodiscard]] std::string tracker_json(std::span<const TrackedBenchmark> benchmarks) const {
    return format == "bencher" ? bencher_json(benchmarks) : github_benchmark_json(benchmarks);
  }
};

/// The command without its program's folder, which differs from one CI job to the next.
std::string benchmark_name(const Profile& profile, const ExportArguments& arguments) {
  if (arguments.name) return *arguments.name;
  if (profile.command.empty()) return Path(arguments.profile.value_or("profile")).filename();
  std::vector<std::string> words = profile.command;
  words.front() = Path(words.front()).filename();
  return shell_quoted(words) + (arguments.chosen_case.name ? '/' + *arguments.chosen_case.name : "");
}

std::string as_callgrind(const Profile& profile) {
  if (!has_call_sites(profile)) return callgrind_text(profile, call_graph(profile).edges);
  std::vector<WrittenCalls> all;
  for (SiteCalls& calls : calls_by_site(profile, Recursion::to_outermost_call)) {
    all.push_back({{calls.caller, calls.callee, calls.calls, std::move(calls.cost)}, calls.site});
  }
  return callgrind_text_with_sites(profile, all);
}

void write_lcov(const Profile& profile, const TextSink& write) {
  const Coverage coverage = lcov_coverage(profile);
  print_warnings(coverage.warnings);
  write(coverage.text);
}

void write_feedback(std::span<const Profile* const> runs, const ExportArguments& arguments, const TextSink& write) {
  const Feedback feedback = (arguments.format == "bolt" ? bolt_feedback : llvm_sample_feedback)(runs, arguments.object);
  print_warnings(feedback.warnings);
  write(feedback.text);
}

void write_export(const Profile& profile, const ExportArguments& arguments, const TextSink& write) {
  const std::string& format = arguments.format;
  const size_t event = arguments.event ? require_event(profile, *arguments.event) : Profile::default_event;
  if (format == "cachegrind") return write(cachegrind_text(profile));
  if (format == "callgrind") return write(as_callgrind(profile));
  if (format == "lcov") return write_lcov(profile, write);
  if (arguments.is_for_optimiser()) return write_feedback(std::array{&profile}, arguments, write);
  if (arguments.is_for_tracker()) {
    return write(arguments.tracker_json(tracked_benchmarks(profile, benchmark_name(profile, arguments))));
  }
  if (format == "pprof" && !has_call_graph(profile)) return write(pprof_bytes(profile, nullptr, event));
  const StackTree paths = stack_tree(profile, event);
  print_warnings(paths.warnings);
  if (format == "pprof") return write(pprof_bytes(profile, &paths, event));
  write_folded(profile, paths, event, write);
}

void export_one(const ExportArguments& arguments, const TextSink& write) {
  arguments.chosen_case.refuse_beside(arguments.event == peak_name, "the peak");
  if (arguments.by == "script" && arguments.format == "lcov")
    throw bad_input("lcov needs lines, which scripts lack; leave out --by");
  arguments.chosen_case.refuse_beside_scripts(arguments.by == "script");
  Profile profile = arguments.chosen_case.applied_to(
      load_profile(named_or_last_run(arguments.profile), {.addresses = arguments.format == "callgrind"}));
  apply_view(profile, {.event = arguments.event, .scripts = arguments.by == "script"});
  print_warnings(profile.warnings);
  if (!profile.complete) print_warnings({{"the profile is incomplete, so its counts are too low; run it again"}});
  write_export(profile, arguments, write);
}

void export_all(const ExportArguments& arguments, const TextSink& write) {
  if (arguments.profile || arguments.name || arguments.chosen_case.name) {
    throw bad_input("--all takes the project's benchmarks under their own names; leave out PROFILE, --name and --case");
  }
  if (arguments.by == "script") throw bad_input("--by script is for one profile; leave out --all");
  if (!arguments.is_for_tracker() && !arguments.is_for_optimiser() && arguments.format != "lcov") {
    throw bad_input("{} holds one run; use --all with bencher, github-benchmark or lcov, or with llvm-sample or bolt",
                    arguments.format);
  }
  const InPlaceResults results = run_in_place(read_project_config(), {});
  print_warnings(results.warnings);
  if (!results.failures.empty()) throw could_not_measure("{}", fmt::join(results.failures, "\n"));
  if (arguments.is_for_optimiser()) {
    std::vector<const Profile*> runs;
    runs.reserve(results.benchmarks.size());
    for (const MeasuredBenchmark& measured : results.benchmarks) runs.push_back(&measured.run.profile.value());
    return write_feedback(runs, arguments, write);
  }
  std::vector<TrackedBenchmark> tracked;
  for (const MeasuredBenchmark& measured : results.benchmarks) {
    const Profile& profile = measured.run.profile.value();
    if (arguments.is_for_tracker()) {
      std::ranges::move(tracked_benchmarks(profile, measured.name), std::back_inserter(tracked));
    } else {
      write_lcov(profile, write);
    }
  }
  if (arguments.is_for_tracker()) write(arguments.tracker_json(tracked));
}

int run_export(const ExportArguments& arguments) {
  if (arguments.object && !arguments.is_for_optimiser())
    throw bad_input("{} holds every object of the run; leave out --object", arguments.format);
  if (arguments.by == "script" && arguments.is_for_optimiser())
    throw bad_input("{} describes machine code, not scripts; leave out --by", arguments.format);
  const bool to_file = arguments.output && *arguments.output != "-";
  if (!to_file && arguments.format == "pprof" && isatty(STDOUT_FILENO) != 0) {
    throw bad_input("pprof's format is binary; write it to a file with -o profile.pb.gz");
  }
  std::error_code error;
  if (to_file && arguments.profile && std::filesystem::equivalent(*arguments.profile, *arguments.output, error)) {
    throw bad_input("{} is the profile itself, which would be lost; choose another output", *arguments.output);
  }
  const auto produce = [&](const TextSink& write) { (arguments.all ? export_all : export_one)(arguments, write); };
  if (to_file) {
    stream_file_atomically(*arguments.output, produce);
  } else {
    produce([](std::string_view piece) { print_text(stdout, piece); });
  }
  return 0;
}

}  // namespace

Command export_command() {
  const auto arguments = std::make_shared<ExportArguments>();
  return {
      .name = "export",
      .summary = "Write a profile in the format of another tool",
      .examples = {"whittle export --format callgrind -o callgrind.out", "whittle export run.whittle --format folded",
                   "whittle export --format bencher --name parse", "whittle export --format llvm-sample -o app.prof"},
      .options =
          {
              {"PROFILE", &arguments->profile, "By default the last run"},
              {.names = "--format",
               .destination = &arguments->format,
               .help = "The format to write",
               .value_name = "FORMAT",
               .choices = {"cachegrind", "callgrind", "folded", "pprof", "lcov", "llvm-sample", "bolt", "bencher",
                           "github-benchmark"},
               .required = true},
              {"-o,--output", &arguments->output, "Where to write; by default standard output", "FILE"},
              {"--event", &arguments->event, "What folded counts and pprof shows first; by default instructions",
               "NAME"},
              {"--name", &arguments->name, "The benchmark's name for a tracker; by default the command", "NAME"},
              {"--object", &arguments->object,
               "The program or library for llvm-sample and bolt; by default the command's", "FILE"},
              arguments->chosen_case.option(),
              by_script_option(arguments->by),
              {"--all", &arguments->all, "Build and measure every benchmark, as `whittle run` does, and export them"},
          },
      .run = [arguments] { return run_export(*arguments); },
  };
}

}  // namespace whittle::cli
