#include "measure/cachegrind_engine.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/inotify.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/process.h"
#include "base/temporary_folder.h"
#include "formats/callgrind/callgrind_reader.h"
#include "measure/cache_geometry.h"
#include "measure/option_table.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

Error cannot_honour(const RunOption& option) {
  return bad_input("the Cachegrind engine cannot honour {}; leave it out, or use --engine native", option.flag);
}

void refuse_what_cachegrind_lacks(const RunOptions& options) {
  for (const RunOption* option : options_that_are_set(options)) {
    if (option->engines == Engines::native_only) throw cannot_honour(*option);
  }
}

/// The first in PATH that is no link to a whittle.
std::optional<Path> find_real_valgrind() {
  const Environment environment = current_environment();
  const std::optional<std::string_view> search_path = search_path_in(environment);
  if (!search_path) return find_program("valgrind");
  for (const std::string& folder : std::vector<std::string>(absl::StrSplit(std::string(*search_path), ':'))) {
    const std::optional<Path> found = find_program("valgrind", folder.empty() ? "." : folder);
    std::error_code error;
    if (!found || fs::equivalent(*found, "/proc/self/exe", error)) continue;
    if (fs::canonical(*found, error).filename() != "whittle") return found;
  }
  return std::nullopt;
}

Path find_valgrind() {
  // Debian's `valgrind` is a script that adds variables to the program's environment, and then runs valgrind.bin.
  const std::optional<Path> valgrind = find_real_valgrind();
  if (!valgrind) throw could_not_measure("the Cachegrind engine needs Valgrind; install the package valgrind");
  const Path direct = valgrind->string() + ".bin";
  return access(direct.c_str(), X_OK) == 0 ? direct : *valgrind;
}

/// Holds Cachegrind's log and its output files, one for each process.
class CachegrindFolder {
 public:
  CachegrindFolder() {
    write_file_atomically(log(), "");
    // Valgrind says nothing of an exec, but opens its log again. Watching writes too keeps two opens from merging.
    watch_ = Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    constexpr uint32_t events = IN_OPEN | IN_MODIFY | IN_CLOSE_WRITE;
    if (watch_ && inotify_add_watch(watch_.get(), log().c_str(), events) < 0) watch_.close();
  }

  [[nodiscard]] Path log() const { return file("log"); }
  [[nodiscard]] Path file(std::string_view name) const { return folder_.path() / name; }

  /// Whether one program ran and no fork of it still has the log; nothing where the system would not let us watch.
  std::optional<bool> one_program_ran_and_ended() {
    if (!watch_) return std::nullopt;
    size_t opens = 0;
    size_t closes = 0;
    for (inotify_event event{}; read(watch_.get(), &event, sizeof event) > 0;) {
      if ((event.mask & IN_OPEN) != 0) ++opens;
      if ((event.mask & IN_CLOSE_WRITE) != 0) ++closes;
    }
    return opens <= 1 && closes == opens;
  }

  /// Valgrind does not report a file that it could not write, so this tries one of the size of a small output.
  [[nodiscard]] bool has_room() const {
    constexpr size_t small_output_bytes = 64 << 10;
    const Descriptor probe(open(file("probe").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    return probe && write_all(probe.get(), std::string(small_output_bytes, '\n'));
  }

  [[nodiscard]] std::vector<Path> outputs() const {
    std::vector<Path> paths;
    for (const auto& entry : fs::directory_iterator(folder_.path())) {
      if (entry.path().stem() == "out" && entry.file_size() != 0) paths.push_back(entry);
    }
    std::ranges::sort(paths);
    return paths;
  }

 private:
  TemporaryFolder folder_;
  Descriptor watch_;
};

std::vector<std::string> cachegrind_command(const RunOptions& options, const Environment& environment,
                                            const CachegrindFolder& folder) {
  std::vector<std::string> command{
      find_valgrind(),
      "--tool=cachegrind",
      "--command-line-only=yes",
      "--vex-guest-chase=no",  // With chasing it counts instructions that a branch skipped.
      "--trace-children=yes",
      "--vgdb=no",
      "--log-file=" + folder.log().string(),
      "--cachegrind-out-file=" + folder.file("out.%p").string(),
      options.settings.cache_sim ? "--cache-sim=yes" : "--cache-sim=no",
      options.settings.branch_sim ? "--branch-sim=yes" : "--branch-sim=no",
      "--I1=" + geometry_text(options.settings.i1),
      "--D1=" + geometry_text(options.settings.d1),
      "--LL=" + geometry_text(options.settings.ll),
      "--",
  };
  // Valgrind cannot set argv[0], so it gets the name as typed wherever its own search would find the same file.
  const std::optional<std::string_view> search_path = search_path_in(environment);
  const bool finds_it = search_path && find_program(options.command[0], search_path) == options.executable;
  command.push_back(finds_it ? options.command[0] : options.executable.string());
  command.insert(command.end(), options.command.begin() + 1, options.command.end());
  return command;
}

Profile read_cachegrind_outputs(const CachegrindFolder& folder, const std::vector<Path>& outputs) {
  std::string all;
  for (const Path& output : outputs) {
    const std::string text = read_file(output);
    if (!text.ends_with('\n') || text.rfind("\nsummary: ") == std::string::npos) {
      throw could_not_measure("Cachegrind's counts were cut short; free some space in {}, or set TMPDIR",
                              temporary_directory().string());
    }
    all += text;
  }
  write_file_atomically(folder.file("all"), all);
  return read_callgrind(folder.file("all"), {.name = "Cachegrind's output"});
}

}  // namespace

void refuse_what_cachegrind_does_in_part(const RunOptions& options) {
  for (const RunOption* option : options_that_are_set(options)) {
    if (!option->cachegrind_caveat.empty()) throw cannot_honour(*option);
  }
}

Measurement run_cachegrind_engine(const RunOptions& options, const Environment& environment) {
  refuse_what_cachegrind_lacks(options);
  CachegrindFolder folder;
  const ProcessResult result =
      run_process(cachegrind_command(options, environment, folder), {.directory = options.directory,
                                                                     .environment = environment,
                                                                     .input = options.input,
                                                                     .output = options.output,
                                                                     .errors = options.errors,
                                                                     .timeout = options.timeout});
  const std::optional<bool> ran_alone = folder.one_program_ran_and_ended();
  const std::vector<Path> outputs = folder.outputs();
  if (outputs.empty() && !result.ending.timed_out()) {
    if (!folder.has_room()) {
      const std::string cause = errno_text();
      throw could_not_measure("Cachegrind could not write its counts: {}; free some space in {}, or set TMPDIR", cause,
                              temporary_directory().string());
    }
    throw could_not_measure(
        "Cachegrind left no counts for {} and ended with status {}; check that `valgrind` can run it\n{}",
        options.command[0], result.ending.status, read_file(folder.log()).substr(0, 2000));
  }

  Profile profile = result.ending.timed_out() ? Profile{.events = {std::string(name_of("Ir"_event))}}
                                              : read_cachegrind_outputs(folder, outputs);
  profile.exit_status = result.ending.status;
  profile.signal = result.ending.signal;
  profile.conditions = {.engine = "cachegrind"};
  const bool forked_or_executed = outputs.size() > 1 || !ran_alone.value_or(true);
  profile.complete = result.ending.signal == 0 && !forked_or_executed;
  if (forked_or_executed) {
    profile.warnings.emplace_back(
        "the command forked or ran exec; Cachegrind counts a parent's work again in its child and loses the work "
        "before an exec, so measure the program itself or use --engine native");
  } else if (!ran_alone.has_value()) {
    profile.warnings.emplace_back("without inotify an exec goes unnoticed, and Cachegrind loses the work before one");
  }
  for (const RunOption* option : options_that_are_set(options)) {
    if (!option->cachegrind_caveat.empty()) profile.warnings.emplace_back(option->cachegrind_caveat);
  }
  return {std::move(profile), result.ending.timed_out()};
}

}  // namespace whittle
