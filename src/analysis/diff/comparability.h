#pragma once

#include <optional>
#include <vector>

#include "analysis/diff/diff.h"

namespace whittle {

/// What differs between two runs besides their source. What either profile does not record is not compared.
std::vector<Mismatch> find_mismatches(const Profile& before, const Profile& after);

/// The text bytes of the code under study: the program, and the libraries whose source is in either profile.
std::optional<Change> code_size_change(const Profile& before, const Profile& after);

}  // namespace whittle
