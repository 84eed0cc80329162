#pragma once

#include <string>

#include "analysis/growth/growth.h"

namespace whittle::html {

/// The page of `whittle growth --html`.
std::string growth_page(const Growth& growth);

}  // namespace whittle::html
