#pragma once

// The content of a profile file, before compression.

#include <string>
#include <string_view>

#include "profile/profile.h"

namespace whittle {

/// Everything but the text of the source files, which the caller appends in order, so that it is never copied.
std::string encode_tables(const Profile& profile);

/// Reads the tables and the texts after them. Throws `MalformedBytes`.
Profile decode_tables(std::string_view content);

/// Throws `MalformedBytes` unless every index is in range, every chain ends, and no sum of costs can overflow.
void validate(const Profile& profile);

}  // namespace whittle
