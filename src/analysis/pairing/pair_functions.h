#pragma once

#include "analysis/pairing/pair_files.h"

namespace whittle {

/// Pairs source functions, each with all its clones. Namesakes in different files stay apart.
Paired pair_functions(const ProfilePair& profiles, const PairedFiles& files);

/// The file name of the function's object; empty if that is unknown.
std::string object_name_of(const Profile& profile, const Function& function);

}  // namespace whittle
