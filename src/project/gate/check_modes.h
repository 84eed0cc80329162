#pragma once

// The three things that `whittle check` can compare. `max_increase` applies to `event`, by default instructions.

#include "project/gate/check.h"

namespace whittle {

struct CheckOptions {
  std::optional<std::string> event;
  ActivityObserver observer;
};

/// The working tree against its merge base with `against`.
Check check_working_tree(const Config& config, const std::string& against, const CheckOptions& options);

/// The project's folder against `base`, both as they are built. With `against`, trailers are read as above.
Check check_folders(const Config& config, const Path& base, const std::optional<std::string>& against,
                    const CheckOptions& options);

struct NamedProfile {
  std::string name;
  Profile profile;
};

/// Only the budgets and the name of `benchmark` are used.
Check check_profiles(Benchmark benchmark, Sides<NamedProfile> profiles, const CheckOptions& options);

}  // namespace whittle
