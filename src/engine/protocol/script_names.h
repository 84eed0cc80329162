#pragma once

// How interpreters name their code in a perf map, and what whittle calls it. The runtime needs that for `--region`, so
// nothing here uses libc.
//
//   py::Parser.feed:/src/app.py        py::Parser.feed    /src/app.py
//   JS:*parse /src/app.js:12:15        js::parse          /src/app.js, line 12
//   int demo.App.sum(int[])            java::demo.App.sum(int[])
//
// A name leaves out the tier, addresses, the path and the line, so that it is the same in another run or checkout.

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/glob.h"

namespace whittle::protocol {

enum class Language : uint8_t { python, javascript, java };

/// profile/scripts.h knows a script's function by these.
constexpr std::string_view prefix_of(Language language) {
  if (language == Language::python) return "py::";
  return language == Language::javascript ? "js::" : "java::";
}

constexpr std::string_view anonymous_function = "js::(anonymous)";
/// All that a JVM has not compiled runs in one piece of code.
constexpr std::string_view interpreted_methods = "java::(interpreted methods)";

/// A line of a perf map: "START SIZE NAME", the numbers in hexadecimal.
struct PerfMapLine {
  uint64_t start = 0;
  uint64_t size = 0;
  std::string_view name;
};

struct ScriptFunction {
  /// Those of V8's compilers that may inline one function into another.
  enum class Optimiser : uint8_t { none, maglev, turbofan };

  Language language = Language::python;
  std::string name;
  std::string file;  ///< A path, a label such as "node:fs", or empty.
  uint32_t line = 0;
  uint32_t column = 0;
  Optimiser optimiser = Optimiser::none;
};

namespace script_syntax {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view blanks = " \t\r";

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
}

inline bool take_hexadecimal(std::string_view& text, uint64_t& value) {
  skip_blanks(text);
  if (!take_prefix(text, "0x")) take_prefix(text, "0X");
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  text.remove_prefix(end - text.data());
  return error == std::errc() && !text.empty() && blanks.find(text.front()) != npos;
}

/// Takes ":NUMBER" from the end.
inline bool take_last_number(std::string_view& text, uint32_t& value) {
  const size_t colon = text.rfind(':');
  if (colon == npos) return false;
  const auto [end, error] = std::from_chars(text.data() + colon + 1, text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return false;
  text = text.substr(0, colon);
  return true;
}

/// node names an ES module by its URL.
inline std::string path_of_url(std::string_view url) {
  if (!take_prefix(url, "file://")) return std::string(url);
  url = url.substr(0, url.find_first_of("?#"));
  std::string path;
  while (!url.empty()) {
    uint8_t byte = 0;
    const bool is_escape = url.size() >= 3 && url.front() == '%' &&
                           std::from_chars(url.data() + 1, url.data() + 3, byte, 16).ptr == url.data() + 3;
    path += is_escape ? static_cast<char>(byte) : url.front();
    url.remove_prefix(is_escape ? 3 : 1);
  }
  return path;
}

inline std::optional<ScriptFunction> python_function(std::string_view text) {
  if (!text.starts_with("py::")) return std::nullopt;
  const size_t colon = text.find(':', 4);
  return ScriptFunction{.language = Language::python,
                        .name = std::string(text.substr(0, colon)),
                        .file = std::string(colon == npos ? "" : text.substr(colon + 1))};
}

inline std::optional<ScriptFunction> javascript_function(std::string_view text) {
  constexpr auto tags =
      std::to_array<std::string_view>({"JS:", "Function:", "LazyCompile:", "InterpretedFunction:", "Script:", "Eval:"});
  if (std::ranges::none_of(tags, [&](std::string_view tag) { return take_prefix(text, tag); })) return std::nullopt;
  ScriptFunction function{.language = Language::javascript};
  // WebAssembly's functions have the same tag, but no place.
  if (!take_last_number(text, function.column) || !take_last_number(text, function.line)) return std::nullopt;
  // An "o" marks code that takes over in the middle of a loop.
  if (take_prefix(text, "*") || take_prefix(text, "o*")) {
    function.optimiser = ScriptFunction::Optimiser::turbofan;
  } else if (take_prefix(text, "+") || take_prefix(text, "o+")) {
    function.optimiser = ScriptFunction::Optimiser::maglev;
  } else if (!take_prefix(text, "~")) {
    take_prefix(text, "^");
  }
  if (function.optimiser != ScriptFunction::Optimiser::none) take_prefix(text, "'");

  // The name may hold spaces, as "get size" does, and so may the path.
  size_t space = std::min(text.find(" /"), text.find(" file://"));
  if (space == npos) space = text.rfind(' ');
  const std::string_view name = text.substr(0, space);
  if (space != npos) function.file = path_of_url(text.substr(space + 1));
  const bool is_whole_file = name.empty() && function.line == 1 && function.column == 1;
  function.name = name.empty() && !is_whole_file ? std::string(anonymous_function)
                                                 : std::string("js::").append(is_whole_file ? "<module>" : name);
  return function;
}

/// The class of a lambda has a serial number and an address, as in "App$$Lambda$14/0x00007f1c0c000a08".
inline std::string without_class_numbers(std::string_view method) {
  std::string kept;
  while (!method.empty()) {
    const bool is_serial = kept.ends_with("$$Lambda") && take_prefix(method, "$");
    if (is_serial || take_prefix(method, "/0x")) {
      method.remove_prefix(std::min(method.find_first_not_of("0123456789abcdef"), method.size()));
    } else {
      kept += method.front();
      method.remove_prefix(1);
    }
  }
  return kept;
}

inline std::optional<ScriptFunction> java_function(std::string_view text) {
  if (text == "Interpreter") return ScriptFunction{Language::java, std::string(interpreted_methods)};
  const size_t space = text.find(' ');
  const size_t open = text.find('(');
  if (!text.ends_with(')') || open == npos || space > open || text.find(':') != npos) return std::nullopt;
  const std::string_view method = text.substr(space + 1, open - space - 1);
  if (method.find('.') == npos || method.find(' ') != npos) return std::nullopt;
  return ScriptFunction{Language::java, "java::" + without_class_numbers(text.substr(space + 1))};
}

/// Whether `pattern` matches all of `text`, or all that follows some `separator`.
inline bool matches_tail(std::string_view pattern, std::string_view text, char separator) {
  while (!matches_glob(pattern, text)) {
    const size_t next = text.find(separator);
    if (next == npos) return false;
    text.remove_prefix(next + 1);
  }
  return true;
}

}  // namespace script_syntax

inline std::optional<PerfMapLine> parse_perf_map_line(std::string_view text) {
  using namespace script_syntax;
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  PerfMapLine line;
  if (!take_hexadecimal(text, line.start) || !take_hexadecimal(text, line.size) || line.size > UINT64_MAX - line.start)
    return std::nullopt;
  skip_blanks(text);
  line.name = text;
  return line;
}

/// Nothing for other code, such as a JIT's own stubs.
inline std::optional<ScriptFunction> script_function_of(std::string_view name_in_map) {
  if (auto function = script_syntax::python_function(name_in_map)) return function;
  if (auto function = script_syntax::javascript_function(name_in_map)) return function;
  return script_syntax::java_function(name_in_map);
}

/// Whether `--region TYPED` means the function. TYPED is [PREFIX][FILE:]NAME, and may leave out outer folders, classes
/// and functions. In JavaScript, FILE:LINE will do too.
inline bool is_named_by(const ScriptFunction& function, std::string_view typed) {
  using namespace script_syntax;
  const std::string_view prefix = prefix_of(function.language);
  std::string_view name = std::string_view(function.name).substr(prefix.size());
  take_prefix(typed, prefix);
  if (uint32_t line = 0; take_last_number(typed, line)) {
    return line != 0 && line == function.line && matches_tail(typed, function.file, '/');
  }
  if (const size_t colon = typed.rfind(':'); colon != npos) {
    if (!matches_tail(typed.substr(0, colon), function.file, '/')) return false;
    typed.remove_prefix(colon + 1);
  }
  if (function.language == Language::java && !typed.ends_with(')')) name = name.substr(0, name.find('('));
  return !typed.empty() && matches_tail(typed, name, '.');
}

}  // namespace whittle::protocol
