#pragma once

// The contents of the files under /proc that would show the runtime in place of the program, or real IDs.

#include <optional>
#include <string>

namespace whittle::engine {

/// For /proc/self/NAME. Nothing where the kernel's own file is right.
std::optional<std::string> own_proc_file_content(std::string_view name);

/// The kernel's `stat` or `status` of any process, with virtual IDs.
std::string stat_with_virtual_ids(std::string_view line);
std::string status_with_virtual_ids(std::string_view lines);

}  // namespace whittle::engine
