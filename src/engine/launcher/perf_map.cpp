#include "engine/launcher/perf_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/files.h"

namespace whittle {
namespace {

constexpr std::string_view blanks = " \t\r";
constexpr uintmax_t max_map_size = uintmax_t{1} << 30;
/// File times come from a clock that lags by up to a scheduler tick.
constexpr std::chrono::milliseconds file_time_lag(20);

void skip_blanks(std::string_view& text) { text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size())); }

bool take_hexadecimal(std::string_view& text, uint64_t& value) {
  skip_blanks(text);
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  text.remove_prefix(end - text.data());
  return error == std::errc() && !text.empty() && blanks.find(text.front()) != std::string_view::npos;
}

}  // namespace

std::vector<GeneratedSymbol> parse_perf_map(std::string_view text, Index object) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<GeneratedSymbol> symbols;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = line.substr(0, line.find_last_not_of(blanks) + 1);
    uint64_t start = 0;
    uint64_t size = 0;
    if (!take_hexadecimal(line, start) || !take_hexadecimal(line, size) || size > UINT64_MAX - start) continue;
    skip_blanks(line);
    symbols.push_back({object, FileAddress{start}, size, std::string(line)});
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
