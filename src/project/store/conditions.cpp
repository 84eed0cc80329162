#include "project/store/conditions.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "base/process.h"
#include "base/text.h"
#include "measure/environment.h"
#include "measure/measure.h"
#include "workspace/hashing.h"
#include "workspace/revision.h"

namespace whittle {
namespace {

std::string host_cpu_features() {
  std::ifstream description("/proc/cpuinfo");  // Not whole: it repeats for each CPU.
  for (std::string line; std::getline(description, line);) {
    if (line.starts_with("flags") || line.starts_with("Features")) return line;
  }
  return {};
}

/// The file that a bare command name means on this machine.
std::string program_in_path(const std::string& name) {
  const auto found = name.find('/') == std::string::npos ? find_program(name) : std::nullopt;
  return found ? std::filesystem::weakly_canonical(*found) : "";
}

constexpr std::string_view series_prefix = "series-";

}  // namespace

std::string safe_file_name(std::string name) {
  constexpr size_t longest = 40;
  name.resize(std::min(name.size(), longest));
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-'; }, '_');
  return name;
}

std::string features_lacking(std::string_view model, const std::string& flags) {
  std::string needed = "pni ssse3 cx16 sse4_1 sse4_2 popcnt lahf_lm";
  if (model != "x86-64-v2") needed += " pclmulqdq fma movbe aes xsave avx f16c abm bmi1 avx2 bmi2";
  if (model == "x86-64-v4") needed += " avx512f avx512dq adx avx512cd avx512bw avx512vl";
  std::string lacking;
  for (const std::string& feature : pieces(needed, ' ')) {
    if ((flags + ' ').find(' ' + feature + ' ') == std::string::npos) lacking += feature + ' ';
  }
  return lacking;
}

std::string conditions_name(const Benchmark& benchmark, const std::vector<std::string>& surroundings) {
  const RunOptions& run = benchmark.run;
  const bool is_native = resolve_engine(run.engine) == Engine::native;
  const std::string hash = hash_of_parts({
      WHITTLE_VERSION,
      hash_of_parts(surroundings),
      benchmark.name,
      shell_quoted(run.command),
      program_in_path(run.command.front()),
      benchmark.prepare,
      benchmark.cleanup,
      hash_of_parts(benchmark.artifacts),
      hash_of_parts(run.environment),
      run.hermetic ? "" : environment_hash(current_environment()),
      hash_of_parts(shaping_options(run)),
      run.keep_source ? "" : "no source",
      // Cachegrind does not say which libraries ran, so the version of libc has to stand for them.
      is_native ? "native" : run_process({"sh", "-c", "valgrind --version; getconf GNU_LIBC_VERSION"}).output,
      run.cpu,
      is_native && run.cpu != "native" ? features_lacking(run.cpu, host_cpu_features()) : host_cpu_features(),
  });
  return safe_file_name(benchmark.name) + '-' + hash.substr(0, 16);
}

std::string series_revision(const Benchmark& laid_over, const std::string& label, const Path& root) {
  std::vector<std::string> parts{label};
  const auto add = [&](const std::string& word, const std::string& possible_file) {
    std::error_code error;
    const bool is_file = std::filesystem::is_regular_file(root / possible_file, error);
    parts.insert(parts.end(), {word, is_file ? hash_of_stable_file(root / possible_file) : ""});
  };
  add("", laid_over.run.command.front());
  for (const std::string& artifact : laid_over.artifacts) add(artifact, artifact);
  for (const std::string& variable : laid_over.run.environment) add(variable, variable.substr(variable.find('=') + 1));
  return std::string(series_prefix) + hash_of_parts(parts);
}

std::string series_input_fingerprint(const Path& input) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(input, error)) return file_fingerprint(fs::canonical(input, error));
  std::set<Path> files;
  for (auto entry = fs::recursive_directory_iterator(input); entry != fs::end(entry); ++entry) {
    const Path name = entry->path().filename();
    if (name == ".git" || name == ".whittle") entry.disable_recursion_pending();
    if (entry->is_regular_file(error)) files.insert(*entry);
  }
  std::vector<std::string> parts;
  for (const Path& file : files) parts.insert(parts.end(), {file.lexically_relative(input), hash_of_file(file)});
  return hash_of_parts(parts);
}

bool is_series_revision(std::string_view revision) { return revision.starts_with(series_prefix); }

}  // namespace whittle
