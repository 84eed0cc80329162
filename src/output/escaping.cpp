#include "output/escaping.h"

#include <fmt/core.h>

#include "base/text.h"

namespace whittle {
namespace {

/// A run of at least `least` backticks that is longer than any run in `text`.
std::string fence_for(std::string_view text, size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

}  // namespace

std::string csv_field(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string(text);
  return '"' + with_replaced(text, "\"", "\"\"") + '"';
}

std::string markdown_code(std::string_view text) {
  if (text.empty()) return {};
  const std::string fence = fence_for(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", with_replaced(printable(text), "|", "\\|"));
}

std::string markdown_block(std::string_view text) {
  return fmt::format("{0}text\n{1}\n{0}\n", fence_for(text, 3), with_replaced(printable(text), "\\x0a", "\n"));
}

}  // namespace whittle
