#include "base/environment.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <cstdlib>

namespace whittle {

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  return environment;
}

Environment with_variables(Environment environment, const std::vector<std::string>& changes) {
  for (const std::string& change : changes) {
    const size_t equals = change.find('=');
    const std::string prefix = change.substr(0, equals) + '=';
    std::erase_if(environment, [&](const std::string& entry) { return entry.starts_with(prefix); });
    if (equals != std::string::npos) environment.push_back(change);
  }
  return environment;
}

std::optional<std::string_view> search_path_in(const Environment& environment) {
  constexpr std::string_view prefix = "PATH=";
  std::optional<std::string_view> found;
  for (const std::string_view entry : environment) {
    if (entry.starts_with(prefix)) found = entry.substr(prefix.size());
  }
  return found;
}

std::optional<Path> find_program(std::string_view name, std::optional<std::string_view> search_path) {
  const char* const ours = std::getenv("PATH");
  const std::string folders(search_path.value_or(ours != nullptr ? ours : "/usr/local/bin:/usr/bin:/bin"));
  for (const absl::string_view folder : absl::StrSplit(folders, ':')) {
    const Path candidate = Path(folder.begin(), folder.end()) / name;
    std::error_code error;
    if (std::filesystem::is_regular_file(candidate, error) && access(candidate.c_str(), X_OK) == 0) {
      return std::filesystem::absolute(candidate);
    }
  }
  return std::nullopt;
}

}  // namespace whittle
