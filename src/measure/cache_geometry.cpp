#include "measure/cache_geometry.h"

#include <bit>
#include <cstdio>

#include "base/error.h"

namespace whittle {

protocol::CacheGeometry parse_cache_geometry(std::string_view text, std::string_view option) {
  unsigned long long size = 0;
  unsigned long long ways = 0;
  unsigned long long line = 0;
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

std::string geometry_text(const protocol::CacheGeometry& geometry) {
  return fmt::format("{},{},{}", geometry.size_bytes, geometry.ways, geometry.line_bytes);
}

}  // namespace whittle
