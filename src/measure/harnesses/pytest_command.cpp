#include "measure/harnesses/pytest_command.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

constexpr std::string_view plug_in =
#include "whittle_pytest.py.inc"
    ;
constexpr std::string_view heap_module =
#include "whittle_heap.py.inc"
    ;

/// Python sees this path, so it must be the same on every run. Nobody else may be able to put code there.
Path private_folder() {
  const std::string version = content_hash(std::string(plug_in).append(heap_module)).substr(0, 12);
  const Path folder = temporary_directory() / fmt::format("whittle-pytest-{:08x}-{}", geteuid(), version);
  struct stat status{};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
    throw could_not_measure("cannot create {}: {}; set TMPDIR", folder.string(), errno_text());
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    throw could_not_measure("{} is not a folder of yours alone; remove it, or set TMPDIR", folder.string());
  return folder;
}

/// Puts `item` before any that the variable has.
std::string with_item(const Environment& environment, std::string_view name, std::string_view item, char separator) {
  const std::string start = fmt::format("{}=", name);
  const auto old = std::ranges::find_if(environment, [&](const std::string& each) { return each.starts_with(start); });
  if (old == environment.end() || *old == start) return fmt::format("{}{}", start, item);
  return fmt::format("{}{}{}{}", start, item, separator, old->substr(start.size()));
}

}  // namespace

bool runs_pytest(const std::vector<std::string>& command) {
  return std::ranges::any_of(command, [](const std::string& word) {
    const std::string name = Path(word).filename();
    return name == "pytest" || name == "pytest-3" || name == "py.test" || name == "py.test-3" || word == "-mpytest";
  });
}

void add_pytest_plug_in(Environment& environment) {
  const Path folder = private_folder();
  for (const auto& [name, text] : {std::pair("whittle_pytest.py", plug_in), {"whittle_heap.py", heap_module}}) {
    if (try_read_file(folder / name) != text) write_file_atomically(folder / name, text);
  }
  environment = with_variables(environment, {with_item(environment, "PYTHONPATH", folder.native(), ':'),
                                             with_item(environment, "PYTEST_PLUGINS", "whittle_pytest", ',')});
}

// pytest-benchmark imports Python's profiler, which pytest itself does not.
bool has_loaded_pytest_benchmark(const Profile& profile, const std::vector<std::string>& command) {
  const auto turns_it_off = [](const std::string& word) {
    return word == "--benchmark-disable" || word == "--benchmark-skip";
  };
  if (!runs_pytest(command) || std::ranges::any_of(command, turns_it_off)) return false;
  return std::ranges::any_of(profile.functions, [](const Function& each) { return each.name == "PyInit__lsprof"; });
}

}  // namespace whittle
