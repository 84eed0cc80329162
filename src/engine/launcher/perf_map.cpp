#include "engine/launcher/perf_map.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"

namespace whittle {
namespace {

constexpr uintmax_t max_map_size = uintmax_t{1} << 30;
/// File times come from a clock that lags by up to a scheduler tick.
constexpr std::chrono::milliseconds file_time_lag(20);

}  // namespace

std::vector<GeneratedSymbol> parse_perf_map(std::string_view text, Index object) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<GeneratedSymbol> symbols;
  while (!text.empty()) {
    const std::string_view next = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(next.size() + 1, text.size()));
    if (const auto line = protocol::parse_perf_map_line(next)) {
      symbols.push_back({object, FileAddress{line->start}, line->size, std::string(line->name)});
    }
  }
  return symbols;
}

std::vector<GeneratedSymbol> read_perf_map(int64_t pid, Index object, std::chrono::system_clock::time_point started) {
  const Path path = fmt::format("/tmp/perf-{}.map", pid);
  std::error_code error;
  if (std::filesystem::file_size(path, error) > max_map_size) return {};  // As it is for all but regular files.
  if (std::chrono::file_clock::to_sys(std::filesystem::last_write_time(path, error)) < started - file_time_lag)
    return {};
  return parse_perf_map(try_read_file(path).value_or(""), object);
}

}  // namespace whittle
