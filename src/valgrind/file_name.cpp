#include "valgrind/file_name.h"

#include <cstdlib>

#include "base/error.h"

namespace whittle::valgrind {

std::string expanded_file_name(std::string_view pattern, int64_t pid) {
  if (pattern.starts_with('~')) throw bad_input("the shell has not expanded the ~ of {}; write $HOME", pattern);
  std::string name;
  for (std::string_view rest = pattern; !rest.empty();) {
    size_t used = 2;
    if (rest.front() != '%') {
      name += rest.front();
      used = 1;
    } else if (rest.starts_with("%%")) {
      name += '%';
    } else if (rest.starts_with("%p")) {
      name += std::to_string(pid);
    } else if (const size_t end = rest.find('}'); rest.starts_with("%q{") && end != std::string_view::npos) {
      const std::string variable(rest.substr(3, end - 3));
      const char* const value = std::getenv(variable.c_str());
      if (value == nullptr) throw bad_input("the file name {} needs the variable {}; set it", pattern, variable);
      name += value;
      used = end + 1;
    } else {
      throw bad_input("the file name {} has {}; use %p, %q{{VARIABLE}} or %%", pattern, rest.substr(0, 2));
    }
    rest.remove_prefix(used);
  }
  return name;
}

}  // namespace whittle::valgrind
