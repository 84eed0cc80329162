#pragma once

#include <algorithm>

#include "profile/profile.h"

namespace whittle {

/// The functions of scripts are generated code, whose names start with their language.
inline bool is_script_function(const Profile& profile, Index index) {
  constexpr auto prefixes = std::to_array<std::string_view>({"py::", "js::", "java::"});
  const Function& function = profile.functions[index];
  return function.object != no_index && profile.objects[function.object].kind == ObjectKind::generated &&
         std::ranges::any_of(prefixes, [&](std::string_view prefix) { return function.name.starts_with(prefix); });
}

/// Once a class has been called a few times at one place, Python 3.13 runs its `__init__` without the trampoline.
inline bool hides_constructors(const Profile& profile) {
  return std::ranges::any_of(profile.objects, [](const Object& object) {
    return object_name(object).starts_with("python3.13") || object_name(object).starts_with("libpython3.13");
  });
}

}  // namespace whittle
