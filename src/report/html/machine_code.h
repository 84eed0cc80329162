#pragma once

#include <optional>
#include <span>

#include "report/html/page.h"

namespace whittle::html {

/// Every instruction that ran, by symbol, for web/profile/machine_code.js. Nothing where the profile has no addresses.
/// `function_of` and `file_of` give the page's numbers for the profile's functions and files.
std::optional<Page::Part> add_machine_code(Page& page, const Profile& profile, std::span<const Index> function_of,
                                           std::span<const Index> file_of);

}  // namespace whittle::html
