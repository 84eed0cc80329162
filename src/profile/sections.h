#pragma once

// The content of a profile file, before compression.

#include <stdexcept>
#include <string>
#include <string_view>

#include "profile/profile.h"

namespace whittle {

/// Every section of a valid profile, in format 2. The last section is the source text, and only its header is here:
/// the caller appends the text of each file in order, so that it is never copied.
std::string encode_sections(const Profile& profile);

/// Both return a valid profile, or throw `MalformedBytes`. The first may also throw `UnknownSection`.
Profile decode_sections(std::string_view content);
Profile decode_format_1(std::string_view content);

/// A newer whittle has written a section that this one neither knows nor may skip.
class UnknownSection : public std::runtime_error {
 public:
  explicit UnknownSection(std::string_view name) : std::runtime_error(std::string(name)) {}
  [[nodiscard]] std::string_view name() const { return what(); }
};

}  // namespace whittle
