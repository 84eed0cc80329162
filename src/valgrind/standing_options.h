#pragma once

#include <string>
#include <vector>

namespace whittle::valgrind {

/// The words of ~/.valgrindrc, VALGRIND_OPTS and ./.valgrindrc, in that order.
std::vector<std::string> standing_options();

}  // namespace whittle::valgrind
