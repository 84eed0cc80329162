#include "project/config/project_folder.h"

namespace whittle {

std::optional<Path> find_project_folder() {
  std::error_code error;
  Path folder = std::filesystem::current_path(error);
  if (error) return std::nullopt;
  do {
    if (std::filesystem::exists(folder / config_file_name, error)) return folder;
    folder = folder.parent_path();
  } while (folder.has_relative_path());
  return std::nullopt;
}

}  // namespace whittle
