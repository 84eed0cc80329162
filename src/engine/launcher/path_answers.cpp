#include "engine/launcher/path_answers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/files.h"
#include "engine/launcher/damage.h"
#include "engine/launcher/file_versions.h"

namespace whittle::launcher {
namespace {

namespace fs = std::filesystem;
using protocol::PathQuery;

bool is_file_in_question(const Path& path, const PathQuery& query) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && status.st_dev == query.device && status.st_ino == query.inode;
}

/// What /proc shows of the asker's descriptor. All is empty where it shows nothing, as for another user's process.
struct Sighting {
  Path link;  ///< It opens the very file.
  Path path;
  Path root;  ///< Like `path`, it starts at our root, or at that of the asker's mount namespace if that is another.
};

Sighting look_at_asker(const SharedArena& arena, const PathQuery& query) {
  flock lock{.l_type = F_WRLCK, .l_start = protocol::path_askers_byte, .l_len = 1};
  if (fcntl(arena.descriptor(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return {};
  // A thread may have descriptors of its own, and the first thread may have ended.
  std::error_code error;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", lock.l_pid), error); task != fs::directory_iterator();
       task.increment(error)) {
    const Path link = task->path() / "fd" / std::to_string(query.descriptor);
    if (is_file_in_question(link, query)) {
      return {link, fs::read_symlink(link, error), fs::read_symlink(task->path() / "root", error)};
    }
  }
  return {};
}

std::string path_from_askers_root(const Sighting& seen) {
  if (seen.path.empty()) return {};
  const Path relative = seen.path.lexically_relative(seen.root);
  return relative.empty() || *relative.begin() == ".." ? Path() : "/" / relative;
}

bool have_same_bytes(const Path& first, const Path& second) {
  std::error_code error;
  const uintmax_t size = fs::file_size(first, error);
  if (error || fs::file_size(second, error) != size) return false;
  const std::optional<std::string> content = try_read_file(first);
  return content && content == try_read_file(second);
}

std::string path_for_us(const Sighting& seen, const std::string& askers_path, const PathQuery& query) {
  for (const std::string& path : {seen.path.native(), askers_path}) {
    if (is_file_in_question(path, query) || have_same_bytes(path, seen.link)) return path;
  }
  const std::string& path = askers_path.empty() ? seen.path.native() : askers_path;
  std::error_code error;
  return fs::exists(path, error) ? marked_as_another_file(path) : path;
}

/// A path that does not fit is left out, since a part of it could name another file.
void put(const std::string& path, PathQuery::Text& text) {
  text[path.size() < text.size() ? path.copy(text.data(), path.size()) : 0] = '\0';
}

}  // namespace

void answer_path_query(const SharedArena& arena) {
  PathQuery& query = arena.header().path_query;
  const uint32_t asked = query.asked;
  if (asked == query.answered) return;
  const Sighting seen = look_at_asker(arena, query);
  std::string askers_path = copy_of_text(query.own_path);
  if (askers_path.empty()) askers_path = path_from_askers_root(seen);
  put(askers_path, query.own_path);
  put(path_for_us(seen, askers_path, query), query.launchers_path);
  query.answered = asked;
  wake_all(query.answered);
}

}  // namespace whittle::launcher
