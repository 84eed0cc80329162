#include "symbols/naming/tidy_path.h"

#include <algorithm>

#include "base/files.h"

namespace whittle {
namespace {

/// As `Path::lexically_normal`, for a path that ends in a file's name. That allocates for each part of a path, and a
/// short run has hundreds of paths.
std::string without_dots(std::string_view path) {
  std::string tidy(path.starts_with('/') ? "/" : "");
  tidy.reserve(path.size() + 1);
  size_t fixed = tidy.size();  // The root, or the ".." that lead a relative path.
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part.empty() || part == ".") continue;
    if (part != "..") {
      tidy.append(part) += '/';
    } else if (tidy.size() > fixed) {
      tidy.resize(tidy.rfind('/', tidy.size() - 2) + 1);
    } else if (tidy != "/") {
      tidy += "../";
      fixed = tidy.size();
    }
  }
  tidy.pop_back();
  return tidy;
}

}  // namespace

std::string tidy_path(std::string_view path) {
  // Only the file system knows where ".." leads, since a folder on the way may be a link.
  if (path.starts_with('/') && path.find("/../") != std::string_view::npos) {
    const Path whole(path);
    std::error_code error;
    if (const Path folder = std::filesystem::canonical(whole.parent_path(), error); !error) {
      return folder / whole.filename();
    }
  }
  const std::string_view last = path.substr(path.rfind('/') + 1);
  if (last.empty() || last == "." || last == "..") return Path(path).lexically_normal();
  return without_dots(path);
}

}  // namespace whittle
