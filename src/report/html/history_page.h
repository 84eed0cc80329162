#pragma once

#include <string>

#include "project/history/history.h"

namespace whittle::html {

/// The page of `whittle history --html`.
std::string history_page(const History& history);

}  // namespace whittle::html
