// /proc knows processes by their real IDs, in paths and in the two files that `ps` reads.

#include <algorithm>

#include "engine/runtime/calls/proc_files.h"
#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {
namespace {

/// Passes each of the first `most` words that is a number through `change`.
std::string with_ids(std::string_view words, char separator, int (*change)(int), size_t most = SIZE_MAX) {
  std::string result;
  for (; !words.empty() && most > 0; --most) {
    const std::string_view word = words.substr(0, words.find(separator));
    std::string_view rest = word;
    const auto id = static_cast<int>(take_number(rest));
    result += rest.empty() && change(id) != id ? text(change(id)) : std::string(word);
    result += words.substr(word.size(), 1);
    words.remove_prefix(std::min(words.size(), word.size() + 1));
  }
  return text(result, words);
}

/// "PID (name) state parent group session ..."
std::string shown_stat(std::string_view line) {
  const size_t name_end = std::min(line.rfind(')'), line.size());
  return with_ids(line.substr(0, name_end), ' ', virtual_id, 1) + with_ids(line.substr(name_end), ' ', virtual_id, 5);
}

std::string shown_status(std::string_view lines) {
  std::string result;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
    const std::string_view key = line.substr(0, line.find(':'));
    const bool holds_ids = key.ends_with("Pid") || key == "Tgid" || key.starts_with("NS");
    result += text(with_ids(line, '\t', virtual_id, holds_ids ? SIZE_MAX : 0), "\n");
  }
  return result;
}

bool describes_process(std::string_view path) { return base_name(path) == "stat" || base_name(path) == "status"; }

long open_description(Call& call, std::string_view path) {
  const long file = perform(call);
  if (failed(file)) return file;
  const std::string content = read_to_end(file);
  kernel(SYS_close, file);
  return open_made_up_file(call, path.ends_with("stat") ? shown_stat(content) : shown_status(content));
}

/// Where it matters, a path that is relative to a directory of /proc is made whole.
std::string path_of(Call& call, size_t position) {
  std::string path = read_program_text(call[position]).value_or("");
  if (position == 0 || call.integer(0) == AT_FDCWD || path.starts_with('/')) return path;
  if (!describes_process(path) && with_ids(path, '/', real_id) == path) return path;
  const std::string directory = proc_directory_path(call.integer(0));
  return directory.empty() ? path : text(directory, "/", path);
}

}  // namespace

Answer process_file_call(Call& call) {
  const std::optional<size_t> position = path_argument(call);
  if (!position) return std::nullopt;
  const std::string given = path_of(call, *position);
  if (!given.starts_with("/proc/")) return std::nullopt;
  if (reads_link(call) && given == "/proc/self") return read_made_up_link(call, text(call.process().hermetic.id));
  const std::string path = with_ids(given, '/', real_id);
  call[*position] = as_word(path.c_str());
  if (opens_file(call) && describes_process(path) && path != "/proc/stat") return open_description(call, path);
  const Answer description = file_time_call(call);
  return description ? *description : perform_tracking_descriptors(call);
}

}  // namespace whittle::engine
