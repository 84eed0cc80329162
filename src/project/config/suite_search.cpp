#include "project/config/suite_search.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;
using absl::StrContains;
using protocol::Harness;

bool holds_other_code(const Path& folder) {
  static const std::set<std::string> names{"3rdparty",    "_deps",        "deps",       "extern",
                                           "external",    "node_modules", "target",     "testdata",
                                           "third-party", "third_party",  "thirdparty", "vendor"};
  const std::string name = folder.filename();
  std::error_code error;
  return name.starts_with('.') || names.contains(name) || fs::exists(folder / ".git", error) ||
         fs::exists(folder / "CMakeCache.txt", error) || fs::exists(folder / "pyvenv.cfg", error);
}

/// Relative to `folder`, and in order. Of a huge tree, only a part.
std::set<Path> own_files(const Path& folder) {
  constexpr size_t most = 100'000;
  std::set<Path> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (; entry != end(entry) && files.size() < most; entry.increment(error)) {
    if (entry->is_directory(error) && holds_other_code(entry->path())) entry.disable_recursion_pending();
    if (entry->is_regular_file(error)) files.insert(entry->path().lexically_relative(folder));
  }
  return files;
}

class Search {
 public:
  explicit Search(const Path& folder) : folder_(folder), files_(own_files(folder)) {}

  FoundSuites run() && {
    if (files_.contains("Cargo.toml")) look_in_cargo();
    if (found_.suites.empty() && files_.contains("go.mod")) look_in_go();
    if (found_.suites.empty() && files_.contains("CMakeLists.txt")) look_in_cmake();
    if (found_.suites.empty()) look_in_makefile();
    if (found_.suites.empty()) look_in_python();
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string text_of(const Path& file) const {
    return files_.contains(file) ? try_read_file(folder_ / file).value_or("") : "";
  }

  void add(FoundSuite suite) {
    if (std::ranges::count(found_.suites, suite.name, &FoundSuite::name) == 0)
      found_.suites.push_back(std::move(suite));
  }

  bool has_hidden_benchmarks() {
    const auto has_tag = [&](const Path& file) {
      const Path extension = file.extension();
      return (extension == ".cpp" || extension == ".cc" || extension == ".cxx") &&
             StrContains(text_of(file), "[!benchmark]");
    };
    if (!has_hidden_benchmarks_) has_hidden_benchmarks_ = std::ranges::any_of(files_, has_tag);
    return *has_hidden_benchmarks_;
  }

  /// Adds `program` if this source of it has benchmarks, and returns whether it has.
  bool add_cpp(const std::string& program, const Path& source) {
    const std::string text = text_of(source.lexically_normal());
    const std::string name = Path(program).filename();
    if (!StrContains(text, "BENCHMARK")) return false;
    if (StrContains(text, "benchmark/benchmark.h") || StrContains(text, "benchmark::State")) {
      add({name, {program}, Harness::google_benchmark});
    } else if (StrContains(text, "catch2/") || StrContains(text, "catch.hpp") ||
               StrContains(text, "catch_amalgamated")) {
      // Test cases with this tag are hidden, and a filter for them alone would leave out all others.
      add({name, has_hidden_benchmarks() ? Words{program, "~[.],[!benchmark]"} : Words{program}, Harness::catch2});
    } else {
      return false;
    }
    return true;
  }

  void look_in_cmake() {
    const std::string programs = "build/whittle/bin/";
    std::set<std::string> executables;
    std::set<std::string> targets;
    std::set<std::string> declared_options;
    std::set<std::string> conditions;
    for (const Path& file : files_) {
      if (file.filename() != "CMakeLists.txt") continue;
      for (const Words& command : cmake_commands(folder_, file.parent_path())) {
        const std::string& name = command[1];
        if (StrContains(name, '$')) continue;
        if (command[0] == "option") declared_options.insert(name);
        const auto add_target = [&] {
          targets.insert(name);
          conditions.merge(cmake_conditions_of(folder_, file.parent_path(), name));
        };
        const auto has_benchmarks = [&](const std::string& source) {
          return add_cpp(programs + name,
                         file.parent_path() / with_replaced(source, "${CMAKE_CURRENT_SOURCE_DIR}/", ""));
        };
        const auto is_library = [](const std::string& word) {
          return word.starts_with("benchmark::benchmark") || word == "benchmark" || word == "benchmark_main";
        };
        if (command[0] == "add_executable") {
          executables.insert(name);
          if (std::ranges::any_of(command, has_benchmarks)) add_target();
        } else if (command[0] == "target_link_libraries" && executables.contains(name) &&
                   std::any_of(command.begin() + 2, command.end(), is_library)) {
          add({name, {programs + name}, Harness::google_benchmark});
          add_target();
        }
      }
    }
    Words options;
    for (const std::string& name : declared_options) {
      if (StrContains(name, "BENCH") || conditions.contains(name)) options.push_back("-D" + name + "=ON");
    }
    found_.kind = "CMake";
    found_.build = fmt::format(
        "cmake -B build/whittle -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_RUNTIME_OUTPUT_DIRECTORY=\"$PWD/{}\" {}{}&& "
        "cmake --build build/whittle -j $(nproc) --target {}",
        programs, shell_quoted(options), options.empty() ? "" : " ",
        shell_quoted(Words(targets.begin(), targets.end())));
  }

  void look_in_makefile() {
    Words targets;
    for (const Words& rule : make_rules(makefile_in(folder_))) {
      const auto has_benchmarks = [&](Path source) {
        return std::ranges::any_of(std::array{".cpp", ".cc", ".cxx"}, [&](const char* extension) {
          return source.has_extension() && add_cpp("./" + rule[0], source.replace_extension(extension));
        });
      };
      if (!rule[0].ends_with(".o") && !StrContains(rule[0], '$') &&
          std::any_of(rule.begin() + 1, rule.end(), has_benchmarks))
        targets.push_back(rule[0]);
    }
    found_.kind = "Make";
    found_.build = "make -j $(nproc) " + shell_quoted(targets);
  }

  /// Cargo's `strip` and `debug` are set here, since a manifest's profile for releases is also that of its benchmarks.
  void look_in_cargo() {
    const Words cargo{"cargo",
                      "bench",
                      "--workspace",
                      "--target-dir=target",
                      "--config=profile.bench.debug=true",
                      "--config=profile.bench.strip=false"};
    for (const Path& file : files_) {
      const std::string text = file.filename() == "Cargo.toml" ? text_of(file) : "";
      if (StrContains(text, "criterion") && StrContains(text, "[[bench]]"))
        add({"criterion", cargo, Harness::criterion});
    }
    found_.kind = "Cargo";
    found_.build = shell_quoted(cargo) + " --no-run";
  }

  /// A package's tests expect to start in its own folder.
  void look_in_go() {
    constexpr const char* wider_budget =
        "# case_budgets = { \"BenchmarkDecode*\" = \"3%\" }  # For those that allocate, and so depend on what ran "
        "before.\n";
    std::set<Path> packages;
    for (const Path& file : files_) {
      if (file.native().ends_with("_test.go") && StrContains(text_of(file), "\nfunc Benchmark"))
        packages.insert(file.parent_path());
    }
    Words builds;
    for (const Path& package : packages) {
      const std::string name = package.empty() ? folder_.filename() : package;
      const Path program = "bin/" + with_replaced(name, "/", "-") + ".test";
      builds.push_back(shell_quoted({"go", "test", "-c", "-o", program, "./" + package.native()}));
      const Words in_own_folder{"env",
                                "-C",
                                package,
                                program.lexically_relative(package),
                                "-test.run=^$",
                                "-test.bench=.",
                                "-test.benchtime=2x"};
      add({name, package.empty() ? Words{program} : in_own_folder, Harness::go, wider_budget});
    }
    found_.kind = "Go";
    found_.build = absl::StrJoin(builds, " && ");
  }

  [[nodiscard]] bool requires_package(const char* package) const {
    return std::ranges::any_of(files_, [&](const Path& file) {
      const std::string name = file.filename();
      const bool lists_packages =
          name == "pyproject.toml" || name.starts_with("setup.") || StrContains(name, "requirements");
      return lists_packages && StrContains(text_of(file), package);
    });
  }

  void look_in_python() {
    constexpr const char* own_source_first =
        "env = { PYTHONPATH = \"src\" }  # Each revision must import its own code, and not an installed copy.\n";
    constexpr const char* own_functions =
        "# script_functions = true  # From Python 3.12: a failure then names your function.\n";
    // A folder is named where pytest would find the file by itself, so that new and renamed files are measured too.
    std::set<std::string> places;
    for (const Path& file : files_) {
      if (file.extension() != ".py" || file.filename() == "conftest.py") continue;
      const std::string text = text_of(file);
      const bool calls_fixture = StrContains(text, " benchmark(") || StrContains(text, " benchmark.pedantic(") ||
                                 StrContains(text, "@benchmark");
      const std::string stem = file.stem();
      const Path folder = file.has_parent_path() ? *file.begin() : ".";
      if (calls_fixture && StrContains(text, "def test"))
        places.insert(stem.starts_with("test_") || stem.ends_with("_test") ? folder : file);
    }
    const bool has_codspeed = requires_package("pytest-codspeed") && !requires_package("pytest-benchmark");
    Words command{"python3", "-m", "pytest", has_codspeed ? "--codspeed" : "--benchmark-only"};
    command.insert(command.end(), places.begin(), places.end());
    const std::string keys = std::filesystem::is_directory(folder_ / "src") ? own_source_first : "";
    if (!places.empty())
      add({"pytest", command, has_codspeed ? Harness::codspeed : Harness::pytest, keys + own_functions});
    found_.kind = "Python";
    found_.build =
        StrContains(text_of("setup.py"), "ext_modules") ? "python3 setup.py --quiet build_ext --inplace" : "true";
  }

  const Path& folder_;
  const std::set<Path> files_;
  std::optional<bool> has_hidden_benchmarks_;
  FoundSuites found_;
};

}  // namespace

FoundSuites find_suites(const Path& folder) { return Search(folder).run(); }

}  // namespace whittle
