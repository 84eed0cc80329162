#pragma once

#include "engine/harnesses/harness.h"

namespace whittle::harnesses {

/// The text of a `std::string` of libstdc++ or libc++.
std::string read_cpp_string(Guest& guest, Address object);

}  // namespace whittle::harnesses
