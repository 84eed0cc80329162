#include "symbols/naming/symboliser.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <future>

#include "symbols/elf/debug_file.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/naming/build_warnings.h"
#include "symbols/naming/code_namer.h"
#include "symbols/naming/script_functions.h"

namespace whittle {
namespace {

/// How many objects are open at once. A test suite may run thousands of programs, and each takes descriptors and
/// memory.
constexpr size_t batch_size = 16;

/// A smaller program is read after the run, in less time than a thread is worth.
constexpr uintmax_t min_preloaded_size = uintmax_t{256} << 10;

std::string_view bytes_that_ran(const Site& site) {
  return {reinterpret_cast<const char*>(site.bytes.data()), site.length};
}

/// If a few sites from all over the object match, then it is not so that half of them differ.
bool does_small_sample_match(const ElfFile& file, std::span<const Site> sites) {
  constexpr size_t sample_size = 32;
  for (size_t index = 0; index < sites.size(); index += 1 + (sites.size() / sample_size)) {
    if (!file.has_bytes_at(sites[index].address, bytes_that_ran(sites[index]))) return false;
  }
  return true;
}

/// Whether the file holds the instructions that ran. If it has changed since the start, every byte must match.
/// Otherwise a sample will do, and half of that may differ, so that a program that patches itself keeps its names.
bool is_what_ran(const ElfFile& file, std::span<const Site> sites, std::filesystem::file_time_type started) {
  const bool changed = file.status_changed() >= started;
  if (!changed && does_small_sample_match(file, sites)) return true;
  const size_t step = changed ? 1 : 1 + (sites.size() / 1000);
  size_t differing = 0;
  for (size_t index = 0; index < sites.size(); index += step) {
    if (!file.bytes_at(sites[index].address).starts_with(bytes_that_ran(sites[index]))) differing += step;
  }
  return differing <= (changed ? 0 : sites.size() / 2);
}

struct ObjectJob {
  Index object = no_index;
  std::span<Site> sites;
  Descriptor held;
  std::shared_ptr<ObjectSymbols> symbols;
  std::string_view failure;
};

std::vector<ObjectJob> object_jobs(Profile& profile, HeldFiles& held_files) {
  std::vector<ObjectJob> jobs;
  jobs.reserve(profile.objects.size());
  for (Index object = 0; object < profile.objects.size(); ++object) {
    jobs.push_back(
        {object, std::ranges::equal_range(profile.sites, object, {}, &Site::object), std::move(held_files[object])});
  }
  return jobs;
}

void open_object(ObjectJob& job, Object& object, const std::shared_ptr<ObjectSymbols>& program,
                 std::filesystem::file_time_type started) {
  if (object.kind == ObjectKind::generated || !object.path.starts_with('/')) return;
  if (object.kind == ObjectKind::library && is_system_object(object_name(object))) object.kind = ObjectKind::system;
  std::optional<ElfFile> file = ElfFile::open(object.path, std::move(job.held));
  if (!file || !is_what_ran(*file, job.sites, started)) {
    job.failure = file ? "changed after it ran" : "is gone, unreadable or no ELF file";
    return;
  }
  object.build_id = file->build_id();
  object.sizes = loaded_sizes(file->sections());
  const bool preloaded = job.object == 0 && program && program->file().identity() == file->identity();
  job.symbols = preloaded ? program : std::make_shared<ObjectSymbols>(std::move(*file));
}

/// The rows of the units in which something ran. A row may come several times.
std::vector<uint32_t> units_that_ran(const ObjectJob& job) {
  std::vector<uint32_t> rows;
  const std::span<const AddressSpan> spans = job.symbols->units().spans;
  for (std::span<const Site> left = job.sites; !left.empty();) {
    FileAddress end = highest_address;
    if (const uint32_t row = span_at(spans, left.front().address, end).row; row != no_row) rows.push_back(row);
    left = {std::ranges::lower_bound(left.subspan(1), end, {}, &Site::address), left.end()};
  }
  return rows;
}

bool has_tables_to_build(const ObjectJob& job) {
  if (!job.symbols) return false;
  const auto is_ready = [&](uint32_t row) { return job.symbols->is_unit_ready(row); };
  return !job.symbols->are_tables_ready() || !std::ranges::all_of(units_that_ran(job), is_ready);
}

/// Does all the slow work for one object. It touches no other, so several can run at once.
void build_tables(const ObjectJob& job) {
  job.symbols->symbols();
  for (const uint32_t row : units_that_ran(job)) job.symbols->preload(row);
  job.symbols->save_without_trimming();
}

void build_in_parallel(std::span<const ObjectJob* const> jobs) {
  if (jobs.empty()) return;
  std::atomic<size_t> next = 0;
  const auto take_jobs = [&] {
    for (size_t index = next++; index < jobs.size(); index = next++) build_tables(*jobs[index]);
  };
  const auto threads = std::min<size_t>({jobs.size(), std::thread::hardware_concurrency(), 4});
  std::vector<std::future<void>> workers;
  for (size_t thread = 1; thread < threads; ++thread) {
    workers.push_back(std::async(std::launch::async | std::launch::deferred, take_jobs));
  }
  take_jobs();
  for (std::future<void>& worker : workers) worker.get();
}

void warn_of_lost_objects(Profile& profile, std::span<const ObjectJob> jobs) {
  const auto is_lost = [](const ObjectJob& job) { return !job.failure.empty() && !job.sites.empty(); };
  const auto first = std::ranges::find_if(jobs, is_lost);
  if (first == jobs.end()) return;
  const auto more = std::ranges::count_if(jobs, is_lost) - 1;
  profile.warnings.push_back(fmt::format("{} {}{}, so its code is counted but not named; keep it until whittle ends",
                                         profile.objects[first->object].path, first->failure,
                                         more == 0 ? "" : fmt::format(" (as with {} more)", more)));
}

std::shared_ptr<ObjectSymbols> preload_program(const Path& path, const std::stop_token& stop) {
  std::error_code error;
  std::optional<ElfFile> file = ElfFile::open(std::filesystem::canonical(path, error));
  if (!file) return nullptr;
  // Libraries open .dwo files and sockets without O_CLOEXEC, and the program that is starting must not inherit them.
  const bool alone = file->debug_section("info") != nullptr && !has_supplement(*file);
  if (!alone && is_debuginfod_wanted()) return nullptr;
  auto symbols = std::make_shared<ObjectSymbols>(std::move(*file));
  symbols->symbols();
  const bool worthwhile = alone && symbols->has_small_debug_information() && symbols->units().split_units.empty();
  for (uint32_t unit = 0; worthwhile && unit < symbols->units().offsets.size() && !stop.stop_requested(); ++unit) {
    symbols->preload(unit);
  }
  symbols->save_without_trimming();
  return symbols;
}

void prepare_sources(ObjectSymbols& program, Snapshot& snapshot, const std::stop_token& stop) {
  absl::flat_hash_set<std::string_view> seen;
  for (const UnitTable* unit : program.loaded_units()) {
    for (const UnitFile& file : unit->files) {
      if (stop.stop_requested()) return;
      const std::string_view path = unit->text(file.path);
      if (!is_packaged(path) && seen.insert(path).second) snapshot.prepare(path, file.has_md5 != 0);
    }
  }
}

/// While it lasts, new threads start with every signal blocked, so that none meant for the engine goes to them.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Symboliser::Symboliser(const Path& directory, const Path& executable, bool keep_source,
                       std::vector<std::string> source_map)
    : program_path_(directory / executable), keep_source_(keep_source), snapshot_(directory, std::move(source_map)) {
  // The system's programs are seldom rebuilt, and so are nearly always in the cache.
  std::error_code error;
  if (is_packaged(program_path_.native()) || std::filesystem::file_size(program_path_, error) < min_preloaded_size)
    return;
  const BlockedSignals blocked;
  try {
    reading_program_ = std::jthread([this](const std::stop_token& stop) {
      try {
        program_ = preload_program(program_path_, stop);
        if (program_ && keep_source_) prepare_sources(*program_, snapshot_, stop);
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): `finish` reads it again, and reports.
      }
    });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): without a thread it is read afterwards.
  }
}

Symboliser::~Symboliser() {
  reading_program_ = {};
  trim_symbol_cache();
}

CompressedTexts Symboliser::finish(Profile& profile, std::span<const GeneratedSymbol> generated_symbols,
                                   HeldFiles held_files) {
  reading_program_ = {};  // Asks the thread to stop, and waits for it.
  const Count total = profile.totals()[profile.column_of("Ir"_event)];
  CodeNamer namer(profile);
  std::vector<ObjectJob> jobs = object_jobs(profile, held_files);
  for (size_t first = 0; first < jobs.size(); first += batch_size) {
    const std::span batch = std::span(jobs).subspan(first, std::min(batch_size, jobs.size() - first));
    std::vector<const ObjectJob*> uncached;
    for (ObjectJob& job : batch) {
      open_object(job, profile.objects[job.object], program_, started_);
      if (has_tables_to_build(job)) uncached.push_back(&job);
    }
    build_in_parallel(uncached);
    for (ObjectJob& job : batch) {
      if (const std::shared_ptr<ObjectSymbols> symbols = std::move(job.symbols)) {
        const CodeShares shares = namer.name_from_file(job.sites, job.object, *symbols);
        warn_about_build(profile, job.object, job.sites, *symbols, shares, total);
        symbols->save_without_trimming();
      } else {
        const bool generated = profile.objects[job.object].kind == ObjectKind::generated;
        namer.name_from_list(job.sites, job.object, generated_symbols, generated ? "(generated code)" : "(unknown)");
      }
    }
  }
  warn_of_lost_objects(profile, jobs);
  if (const std::optional<std::string> warning = debuginfod_warning()) profile.warnings.push_back(*warning);
  namer.name_from_list(std::ranges::equal_range(profile.sites, no_index, {}, &Site::object), no_index, {}, "(unknown)");
  namer.list_lines_not_run();

  for (CallNode& node : profile.call_nodes) {
    node.function = node.site == no_index
                        ? namer.plain_function(node.parent == no_index ? "(root)" : "(unknown)", no_index)
                        : profile.outermost(profile.sites[node.site].frame).function;
  }
  CompressedTexts texts = keep_source_ ? snapshot_.take(profile, namer.origins()) : CompressedTexts();
  find_python_lines(profile);
  return texts;
}

}  // namespace whittle
