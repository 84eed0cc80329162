#include "base/pieces.h"

#include <algorithm>

namespace whittle {

std::vector<std::string> pieces(std::string_view text, char separator) {
  std::vector<std::string> result;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(separator));
    if (!piece.empty()) result.emplace_back(piece);
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return result;
}

}  // namespace whittle
