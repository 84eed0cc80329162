#pragma once

#include <string_view>

#include "profile/profile.h"

namespace whittle {

/// The position of an event that the user named. Throws `bad_input`, listing the events of `owner`, where it is absent.
size_t require_event(const Profile& profile, std::string_view name, std::string_view owner = "the profile");

}  // namespace whittle
