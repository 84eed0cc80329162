#include "measure/run_options.h"

#include <array>
#include <bit>
#include <cstdio>

#include "base/error.h"

namespace whittle {

CacheGeometry parse_cache_geometry(std::string_view text, std::string_view option) {
  std::array<unsigned long long, 3> parts{};
  auto& [size, ways, line] = parts;
  char extra = 0;
  if (std::sscanf(std::string(text).c_str(), "%12llu ,%12llu ,%12llu %c", &size, &ways, &line, &extra) != 3) {
    throw bad_input("{} takes SIZE,WAYS,LINE in bytes, such as 32768,8,64, not '{}'", option, text);
  }
  const auto refuse = [&](std::string_view rule) { return bad_input("{} {}: {}", option, text, rule); };
  if (!std::has_single_bit(line) || line < 16 || line > 4096) {
    throw refuse("the line size must be a power of two from 16 to 4096");
  }
  if (ways < 1 || ways > 1024) throw refuse("there must be from 1 to 1024 ways");
  if (size > (1U << 30)) throw refuse("the size must be at most 1 GiB");
  if (size % (ways * line) != 0 || !std::has_single_bit(size / (ways * line))) {
    throw refuse("the number of sets, SIZE / (WAYS * LINE), must be a power of two");
  }
  return {static_cast<uint32_t>(size), static_cast<uint32_t>(ways), static_cast<uint32_t>(line)};
}

std::string to_string(const CacheGeometry& geometry) {
  return fmt::format("{},{},{}", geometry.size_bytes, geometry.ways, geometry.line_bytes);
}

std::vector<std::string> shaping_options(const RunOptions& options) {
  std::vector<std::string> words;
  if (options.hermetic) words.emplace_back("--hermetic");
  if (options.seed != 0) words.push_back(fmt::format("--seed={}", options.seed));
  for (const std::string& function : options.region_functions) words.push_back("--region=" + function);
  if (options.wait_for_start) words.emplace_back("--wait-for-start");
  if (!options.process.empty()) words.push_back("--process=" + options.process);
  if (options.calls) words.emplace_back("--calls");
  if (options.branch_sim) words.emplace_back("--branch-sim");
  if (options.cache_sim) {
    words.insert(words.end(), {"--cache-sim", "--I1=" + to_string(options.i1), "--D1=" + to_string(options.d1),
                               "--LL=" + to_string(options.ll)});
  }
  return words;
}

}  // namespace whittle
