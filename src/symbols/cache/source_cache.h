#pragma once

// Compressing an amalgamation of several megabytes takes longer than all else that follows a run, and from one build to
// the next nearly all of it stays the same. So a large text is compressed in pieces, which the symbol cache keeps by
// their content. The text itself says where a piece ends, so an edit leaves the pieces after it as they were.

#include <string>
#include <string_view>

#include "profile/source_finder.h"

namespace whittle {

/// A text below this size is not worth a file in the cache.
constexpr size_t min_cached_text_size = size_t{256} << 10;

/// Zstandard frames that together hold `text`. They are the same with or without the cache.
std::string compress_with_cache(std::string_view text);

Md5 md5_with_cache(std::string_view text);

}  // namespace whittle
