#include "symbols/cache/source_cache.h"

#include <algorithm>

#include "base/bytes.h"
#include "profile/profile_file.h"
#include "symbols/cache/symbol_cache.h"

namespace whittle {
namespace {

// The numbers of the tables in the cache.
constexpr uint32_t frame_table = 0;
constexpr uint32_t md5_table = 1;

constexpr size_t min_piece_size = size_t{448} << 10;
constexpr size_t max_piece_size = size_t{1} << 20;
/// About one line in so many can end a piece.
constexpr size_t lines_for_each_end = 1024;

size_t first_piece_size(std::string_view text) {
  text = text.substr(0, max_piece_size);
  constexpr size_t hashed_size = 64;
  for (size_t end = text.find('\n', min_piece_size); end != std::string_view::npos; end = text.find('\n', end + 1)) {
    const size_t hash = std::hash<std::string_view>()(text.substr(end - hashed_size, hashed_size));
    if (hash % lines_for_each_end == 0) return end + 1;
  }
  return text.size();
}

std::string_view find_or_make(SymbolCache& cache, uint32_t number, const auto& make) {
  if (const std::optional<std::string_view> known = cache.find(number)) return *known;
  const std::string_view made = cache.add(number, make(), true);
  cache.save();
  return made;
}

}  // namespace

std::string compress_with_cache(std::string_view text) {
  std::string frames;
  frames.reserve(text.size() / 2);
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, first_piece_size(text));
    text.remove_prefix(piece.size());
    SymbolCache cache(piece);
    frames += find_or_make(cache, frame_table, [&] { return compress_text(piece); });
  }
  return frames;
}

Md5 md5_with_cache(std::string_view text) {
  if (text.size() < min_cached_text_size) return md5_of(text);
  SymbolCache cache(text);
  const std::string_view bytes = find_or_make(cache, md5_table, [&] {
    std::string made;
    append_fixed(made, md5_of(text));
    return made;
  });
  return ByteReader(bytes).fixed<Md5>();
}

}  // namespace whittle
