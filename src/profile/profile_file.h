#pragma once

// The profile on disk. docs/profile-format.md describes the bytes.

#include <string>
#include <string_view>

#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

/// Whether `bytes` start as one of our profiles does, of any version, whole or not.
bool is_whittle_profile(std::string_view bytes);

std::string encode_profile(const Profile& profile);

/// Every index of the result is valid. Throws `bad_input`, naming `origin`, for a truncated, damaged or newer file.
Profile decode_profile(std::string_view bytes, const Path& origin);

inline Profile read_profile(const Path& path) { return decode_profile(read_file(path), path); }
inline void write_profile(const Path& path, const Profile& profile) {
  write_file_atomically(path, encode_profile(profile));
}

}  // namespace whittle
