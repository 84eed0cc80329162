#pragma once

#include "output/json_writer.h"
#include "profile/profile.h"

namespace whittle::html {

/// How a run was made, as [name, text] pairs. Every profile has the same names; what it does not record is empty.
void write_run_facts(JsonWriter& json, const Profile& profile);

}  // namespace whittle::html
