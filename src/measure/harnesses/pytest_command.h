#pragma once

#include "base/environment.h"
#include "profile/profile.h"

namespace whittle {

/// Whether one of the words is pytest, as in `python -m pytest` and `uv run pytest`.
bool runs_pytest(const std::vector<std::string>& command);

/// Writes whittle's plug-in to a folder, and has every pytest of the command load it.
void add_pytest_plug_in(Environment& environment);

/// For a run without the plug-in. Whether it then ran a benchmark cannot be seen.
bool has_loaded_pytest_benchmark(const Profile& profile, const std::vector<std::string>& command);

}  // namespace whittle
