#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace whittle {

using Path = std::filesystem::path;

/// The whole file. Throws `bad_input` with the path and the cause.
std::string read_file(const Path& path);

/// The whole file, or nothing where it cannot be read.
std::optional<std::string> try_read_file(const Path& path);

/// Replaces `path` in one step, so that a failure or a kill leaves any earlier file whole.
/// A symbolic link is followed; a device or a pipe, such as /dev/stdout, is written in place.
void write_file_atomically(const Path& path, std::string_view content);

/// Takes the next piece of an output.
using TextSink = std::function<void(std::string_view)>;

/// As `write_file_atomically`, for content that may not fit in memory. `produce` gives it to the sink piece by piece.
void stream_file_atomically(const Path& path, const std::function<void(const TextSink&)>& produce);

/// Throws now what `write_file_atomically` would throw for this path after a long run.
void check_writable(const Path& path);

/// Writes all of `content`; false, with errno set, on failure.
bool write_all(int descriptor, std::string_view content);

/// Whether this path is among those of the system's packages, which were built elsewhere and stay in place.
bool is_packaged(std::string_view path);

/// The absolute path of the folder for temporary files. Throws `could_not_measure` if there is no such folder.
Path temporary_directory();

/// Where whittle's disposable per-user caches live. It may not exist yet.
std::optional<Path> cache_directory();

}  // namespace whittle
