#pragma once

#include "analysis/pair_files.h"

namespace whittle {

/// Pairs source functions, each with all its clones. Namesakes in different files stay apart.
Paired pair_functions(const ProfilePair& profiles, const PairedFiles& files);

/// The file name of an object; empty for `no_index`.
std::string object_name(const Profile& profile, Index object);

}  // namespace whittle
