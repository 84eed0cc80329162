#pragma once

#include <string>

#include "workspace/build_recipe.h"

namespace whittle {

/// Changes when the tools or the variables that the build depends on do. Worked out once for each build command.
std::string toolchain_fingerprint(const BuildRecipe& recipe);

}  // namespace whittle
