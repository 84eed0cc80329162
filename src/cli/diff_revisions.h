#pragma once

#include <optional>
#include <string>

#include "cli/project_arguments.h"
#include "project/gate/comparison.h"

namespace whittle::cli {

/// Whether the names given to `diff` are revisions rather than files. A file that is no profile, such as a program
/// called `main`, gives way to a revision of its name. Throws `bad_input` for a name that is neither, or one of each.
bool names_revisions(const std::optional<std::string>& old_name, const std::optional<std::string>& new_name);

/// With no `new_name`, the new side is the working tree.
RevisionComparison compare_named_revisions(const std::string& old_name, const std::optional<std::string>& new_name,
                                           const ProjectArguments& arguments, bool needs_calls, bool needs_scripts);

}  // namespace whittle::cli
