#pragma once

// A simulated cache as text: SIZE,WAYS,LINE in bytes, as Cachegrind's options have it.

#include <string>
#include <string_view>

#include "engine/protocol/settings.h"

namespace whittle {

/// Throws `bad_input`, naming `option`, for a cache that cannot be simulated.
protocol::CacheGeometry parse_cache_geometry(std::string_view text, std::string_view option);

std::string geometry_text(const protocol::CacheGeometry& geometry);

}  // namespace whittle
