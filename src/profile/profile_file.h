#pragma once

// The profile on disk. docs/reference/profile-format.md describes the bytes.

#include <map>
#include <string>
#include <string_view>

#include "base/files.h"
#include "profile/profile.h"

namespace whittle {

/// Whether `bytes` start as one of our profiles does, of any version, whole or not.
bool is_whittle_profile(std::string_view bytes);

/// The result of `compress_text` for each source file that was compressed ahead of time, by its row of
/// `Profile::files`.
using CompressedTexts = std::map<Index, std::string>;

std::string compress_text(std::string_view text);

/// Throws `could_not_measure` for a profile that `decode_profile` would refuse, so that no such file is ever written.
std::string encode_profile(const Profile& profile, const CompressedTexts& ready = {});

/// The result has passed `validate`. Throws `bad_input`, naming `origin`, for a truncated, damaged or newer file.
Profile decode_profile(std::string_view bytes, const Path& origin);

inline Profile read_profile(const Path& path) { return decode_profile(read_file(path), path); }

}  // namespace whittle
