#pragma once

#include <string>

#include "profile/profile.h"

namespace whittle {

/// A function's name without what may change in the next build or run: the suffix of a clone, Rust's hashes,
/// a symbol version, and the depth that Callgrind adds in a recursion.
std::string stable_name(const Profile& profile, Index function);

/// Compilers number what has no name, so a new lambda renames those after it and every template that takes them.
/// This drops the numbers of "{lambda(int)#2}", "{closure#0}", "$_1" and "(lambda at a.cpp:12:5)". Empty for a name
/// that has none.
std::string without_lambda_numbers(std::string_view name);

}  // namespace whittle
