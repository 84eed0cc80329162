#include "project/config/init.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/text.h"
#include "measure/native_engine.h"
#include "project/config/build_files.h"
#include "project/config/suite_search.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

/// What the build files in a folder suggest.
struct Guess {
  std::string kind;
  std::string build;
  std::string folder;  ///< Where the build puts programs.
  std::string program;
  std::string environment = R"(# env = { THREADS = "1" })";  ///< The benchmark's last lines.
  std::string runtime;  ///< The words before the program, as TOML, where a JIT compiler runs it.
};

std::string cmake_program(const Path& folder) {
  const std::vector<Words> commands = cmake_commands(folder);
  const auto found =
      std::ranges::find_if(commands, [](const Words& command) { return command[0] == "add_executable"; });
  return found == commands.end() ? "" : (*found)[1];
}

std::string cargo_program(const Path& file) {
  std::string table;
  std::string package;
  for (const auto& words : lines_of_words(file, "=\"'")) {
    if (words[0].starts_with('[')) table = words[0];
    if (words[0] != "name" || words.size() != 2) continue;
    if (table == "[[bin]]") return words[1];
    if (table == "[package]") package = words[1];
  }
  return package;
}

/// The first rule's target, or what a phony first rule builds.
std::string make_program(const Path& file) {
  for (const Words& rule : make_rules(file)) {
    const bool is_phony = rule[0] == "all" || rule[0] == "default" || rule[0] == "build";
    if (!is_phony) return rule[0];
    if (rule.size() > 1) return rule[1];
  }
  return {};
}

Guess guess_for_go(const Path& folder) {
  std::string package = ".";
  std::string name = folder.filename();
  std::error_code error;
  if (!fs::exists(folder / "main.go")) {
    const std::vector<Path> commands(fs::directory_iterator(folder / "cmd", error), {});
    if (!commands.empty()) {
      name = std::ranges::min(commands).filename();
      package = "./cmd/" + name;
    }
  }
  // Without -buildvcs=false each commit's name would be in its binary, and no two would be the same.
  Guess guess{"Go", shell_quoted({"go", "build", "-buildvcs=false", "-o", "bin/" + name, package}), "bin/", name};
  // Only our own engine can make the threads take turns.
  if (!has_native_engine) {
    guess.environment =
        R"(# Go's collector and scheduler move a count by 5%. Without them, memory is never freed.
env = { GOMAXPROCS = "1", GOGC = "off", GODEBUG = "asyncpreemptoff=1" })";
  }
  return guess;
}

Guess guess_for_node(const Path& file) {
  const auto package = nlohmann::json::parse(try_read_file(file).value_or(""), nullptr, false);
  Guess guess{.kind = "node", .build = "true", .program = "index.js", .runtime = R"("node", )"};
  const bool has_dependencies = package.contains("dependencies") || package.contains("devDependencies");
  if (package.contains(nlohmann::json::json_pointer("/scripts/build"))) {
    guess.build = has_dependencies ? "npm ci && npm run build" : "npm run build";
  } else if (has_dependencies) {
    guess.build = "npm ci";
  }
  for (const char* key : {"main", "bin"}) {
    if (!package.contains(key) || package[key].empty()) continue;
    if (const auto& script = package[key].front(); script.is_string()) guess.program = script;
  }
  return guess;
}

/// The name of the archive follows from too many settings to guess.
Guess guess_for_java(std::string build, std::string folder) {
  constexpr const char* runtime = R"("java",
  # Only the first compiler runs, since a small edit can move the optimising one's own work by several percent.
  "-XX:TieredStopAtLevel=1",
  # It takes a method at its 128th call, so that a slightly longer loop does not change what is compiled.
  "-XX:Tier3InvocationThreshold=128", "-XX:Tier3MinInvocationThreshold=128",
  # Runs at the same time have the same process ID, and would contend for one file in /tmp.
  "-XX:-UsePerfData",
  "-jar", )";
  return {.kind = "Java", .build = std::move(build), .folder = std::move(folder), .runtime = runtime};
}

Guess recognise(const Path& folder) {
  if (const Path file = folder / "Cargo.toml"; fs::exists(file)) {
    return {"Cargo", "CARGO_PROFILE_RELEASE_DEBUG=true cargo build --release --target-dir target", "target/release/",
            cargo_program(file)};
  }
  if (fs::exists(folder / "go.mod")) return guess_for_go(folder);
  if (fs::exists(folder / "CMakeLists.txt")) {
    return {"CMake",
            "cmake -B build/whittle -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build/whittle -j $(nproc)",
            "build/whittle/", cmake_program(folder)};
  }
  if (const Path file = makefile_in(folder); !file.empty())
    return {"Make", "make -j $(nproc)", "./", make_program(file)};
  if (fs::exists(folder / "pom.xml")) return guess_for_java("mvn --quiet -DskipTests package", "target/");
  if (fs::exists(folder / "gradlew")) return guess_for_java("./gradlew --no-daemon --quiet jar", "build/libs/");
  if (fs::exists(folder / "build.gradle") || fs::exists(folder / "build.gradle.kts")) {
    return guess_for_java("gradle --no-daemon --quiet jar", "build/libs/");
  }
  if (const Path file = folder / "package.json"; fs::exists(file)) return guess_for_node(file);
  return {.build = "cc -O2 -g -o app *.c", .folder = "./"};
}

std::string toml_string(const std::string& text) {
  return '"' + with_replaced(with_replaced(printable(text), "\\", "\\\\"), "\"", "\\\"") + '"';
}

StarterConfig config_for_suites(const FoundSuites& found) {
  std::string text =
      fmt::format(R"(# Build what you ship, optimised, and with debug information so that results name lines.
build = {}

[defaults]
timeout = "10m"
max_increase = "0.1%"  # `whittle check` fails if any one benchmark of a suite rises beyond this.
# iterations = 10
)",
                  toml_string(found.build));
  for (const FoundSuite& suite : found.suites) {
    Words words(suite.command.size());
    std::ranges::transform(suite.command, words.begin(), toml_string);
    text += fmt::format(
        "\n[[benchmark]]\nname = {}\ncommand = [{}]  # The harness's own filter works here.\nharness = \"{}\"\n",
        toml_string(suite.name), fmt::join(words, ", "),
        protocol::harness_names.at(static_cast<size_t>(suite.harness)));
    text += suite.more_keys;
  }
  return {.kind = found.kind, .text = text, .suites = found.suites.size()};
}

}  // namespace

StarterConfig starter_config(const Path& folder) {
  if (const FoundSuites found = has_native_engine ? find_suites(folder) : FoundSuites(); !found.suites.empty())
    return config_for_suites(found);
  const Guess guess = recognise(folder);
  const bool is_known = !guess.program.empty() && guess.program.find('$') == std::string::npos;
  const std::string name = is_known ? guess.program : guess.kind == "Java" ? "app.jar" : "app";
  const std::string program = guess.folder + name;
  const bool is_compiled = guess.runtime.empty();
  const std::string artifacts =
      is_compiled ? fmt::format("artifacts = [{}]  # Their size is tracked.\n", toml_string(program)) : "";
  std::string_view schedule = is_compiled
                                  ? "schedule = \"turns\"  # Threads run in an order that repeats.\n"
                                  : "schedule = \"eager\"  # The JIT compiles at the same point on every run.\n";
  if (!has_native_engine) schedule = "";  // Cachegrind would refuse the key.
  const std::string text = fmt::format(
      R"(# Build what you ship, optimised, and with debug information so that results name lines.
build = {0}

[[benchmark]]
name = {1}
command = [{5}{2}]  # Add the arguments for a typical piece of work.
{6}{4}timeout = "5m"
max_increase = "0.1%"  # `whittle check` fails beyond this.
# max_size_increase = "1%"
# prepare = "rm -f out.db"  # Not measured; nor is `cleanup`.
{3}
)",
      toml_string(guess.build), toml_string(Path(name).filename()), toml_string(program), guess.environment, schedule,
      guess.runtime, artifacts);
  return {guess.kind, program, is_known, text};
}

}  // namespace whittle
