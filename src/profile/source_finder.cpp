#include "profile/source_finder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/error.h"
#include "base/function_name.h"

// Debian ships libiberty without the header for this one.
extern "C" void* md5_buffer(const char* bytes, size_t length, void* digest);

namespace whittle {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t largest_checked_bytes = uintmax_t{256} << 20;
constexpr std::string_view word_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool is_file(const Path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

/// The word that the line of a function's definition must have. It is empty if the compiler made the name up.
std::string word_in_definition(std::string_view name) {
  if (name.find("operator") != std::string_view::npos || name.find('{') != std::string_view::npos) return "";
  std::string word = abbreviated_function(without_clone_suffix(name), 0);
  word.erase(word.find_last_not_of("0123456789") + 1);  // Go calls a closure func1.
  word.erase(0, word.find_last_not_of(word_characters) + 1);
  return word.starts_with('_') ? "" : word;
}

/// A line such as `TEST(Parser, Empty)` or `#[derive(Clone)]` defines functions without naming them.
/// An indented call in lower case is more likely a statement.
bool may_be_macro(std::string_view line) {
  const bool is_indented = line.starts_with(' ') || line.starts_with('\t');
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const size_t end = line.find_first_not_of(word_characters);
  if (line.starts_with("#[")) return true;
  if (end == 0 || end == std::string_view::npos) return false;
  return line[end] == '!' ||
         (line[end] == '(' && (!is_indented || std::ranges::none_of(line.substr(0, end), absl::ascii_islower)));
}

}  // namespace

Md5 md5_of(std::string_view text) {
  alignas(4) Md5 digest{};
  md5_buffer(text.data(), text.size(), digest.data());
  return digest;
}

void check_source_map(std::span<const std::string> source_map, std::string_view option) {
  for (const std::string& mapping : source_map) {
    const size_t equals = mapping.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == mapping.size()) {
      throw bad_input("{} takes two folders, not `{}`; write OLD=NEW, with . as OLD for relative paths", option,
                      mapping);
    }
  }
}

std::vector<Path> source_candidates(const Path& path, const Path& directory, std::span<const Path> binary_folders) {
  std::vector<Path> candidates;
  const auto add = [&](const Path& candidate) {
    std::error_code error;
    const auto is_same = [&](const Path& known) { return fs::equivalent(known, candidate, error); };
    if (std::ranges::none_of(candidates, is_same)) candidates.push_back(candidate);
  };
  if (is_file(directory / path)) add(directory / path);
  for (Path folder : binary_folders) {
    // Above the run's own folder there may be another checkout of the same project.
    std::error_code error;
    while (!is_file(folder / path) && folder.has_relative_path() && !fs::equivalent(folder, directory / ".", error)) {
      folder = folder.parent_path();
    }
    if (is_file(folder / path)) add(folder / path);
  }
  return candidates;
}

std::optional<Path> SourceFinder::mapped(Index file) const {
  for (const std::string& mapping : source_map_) {
    const size_t equals = mapping.find('=');
    const Path path = Path(profile_.files[file].path).lexically_normal();
    const Path old_folder = Path(mapping.substr(0, equals)).lexically_normal();
    const Path rest = path.lexically_relative(old_folder);
    if (rest.empty() || (*rest.begin() == ".." && old_folder != ".")) continue;
    if (Path moved = directory_ / mapping.substr(equals + 1) / rest; is_file(moved)) return moved;
  }
  return std::nullopt;
}

std::optional<Path> SourceFinder::find(Index file, std::span<const Path> binary_folders,
                                       const std::optional<Md5>& md5) {
  Path path = profile_.files[file].path;
  if (path.is_absolute()) return path;
  const std::vector<Path> candidates = source_candidates(path, directory_, binary_folders);
  if (candidates.empty()) return std::nullopt;
  const Evidence& evidence = evidence_of(file);
  if (candidates.size() == 1 && evidence.functions.empty() && !md5) return candidates.front();

  std::optional<Path> chosen;
  std::string chosen_text;
  bool is_ambiguous = false;
  for (const Path& candidate : candidates) {
    std::error_code error;
    std::optional<std::string> text =
        fs::file_size(candidate, error) > largest_checked_bytes ? std::nullopt : try_read_file(candidate);
    if (text && md5 && md5_of(*text) == *md5) return candidate;
    if (!text || md5 || !fits(*text, evidence)) continue;
    is_ambiguous = is_ambiguous || (chosen && *text != chosen_text);
    if (chosen) continue;
    chosen = candidate;
    chosen_text = std::move(*text);
  }
  if (chosen && !is_ambiguous) return chosen;
  doubtful_.push_back(file);
  return std::nullopt;
}

std::vector<std::string> SourceFinder::warnings() const {
  std::vector<std::string> warnings;
  for (const std::string& mapping : source_map_) {
    const std::string folder = mapping.substr(mapping.find('=') + 1);
    if (std::error_code error; !fs::is_directory(directory_ / folder, error)) {
      warnings.push_back(
          fmt::format("the source map `{}` has no effect, as {} is no folder; check its spelling", mapping, folder));
    }
  }
  if (doubtful_.empty()) return warnings;
  warnings.push_back(fmt::format(
      "the source of {}{} is left out, because the file of that name does not fit the program, or several do; "
      "rebuild after an edit, or say where the file is with --source-map .=FOLDER",
      profile_.files[doubtful_.front()].path,
      doubtful_.size() == 1 ? "" : fmt::format(" and {} more", doubtful_.size() - 1)));
  return warnings;
}

const SourceFinder::Evidence& SourceFinder::evidence_of(Index file) {
  if (!evidence_.empty()) return evidence_[file];
  evidence_.resize(profile_.files.size());
  for (const Frame& frame : profile_.frames) {
    if (frame.file == no_index) continue;
    evidence_[frame.file].last_line = std::max(evidence_[frame.file].last_line, frame.line);
  }
  for (const Function& function : profile_.functions) {
    if (function.file == no_index || function.line == 0) continue;
    // A function in assembly has the line of its first instruction, and not that of its name.
    const std::string& path = profile_.files[function.file].path;
    if (!path.ends_with(".S") && !path.ends_with(".s")) evidence_[function.file].functions.push_back(&function);
  }
  return evidence_[file];
}

/// Whether the text is long enough, and has the functions' names on their lines. A few may be missing, since not every
/// macro can be told from other code.
bool SourceFinder::fits(std::string_view text, const Evidence& evidence) {
  const std::vector<absl::string_view> lines = absl::StrSplit(absl::string_view(text.data(), text.size()), '\n');
  if (evidence.last_line > lines.size()) return false;
  size_t found = 0;
  size_t missing = 0;
  for (const Function* function : evidence.functions) {
    if (function->line > lines.size()) return false;
    const std::string_view line(lines[function->line - 1].data(), lines[function->line - 1].size());
    const std::string word = word_in_definition(function->name);
    if (word.empty()) continue;
    if (line.find(word) != std::string_view::npos) {
      ++found;
    } else if (!may_be_macro(line)) {
      ++missing;
    }
  }
  constexpr size_t found_for_each_missing = 4;
  return missing * found_for_each_missing <= found;
}

}  // namespace whittle
