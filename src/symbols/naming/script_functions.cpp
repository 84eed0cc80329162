#include "symbols/naming/script_functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "profile/scripts.h"

namespace whittle {
namespace {

constexpr auto npos = std::string_view::npos;

/// The length of the string literal that `text` starts with.
size_t literal_size(std::string_view text) {
  const std::string_view quote = text.substr(0, text.starts_with(std::string(3, text.front())) ? 3 : 1);
  for (size_t at = quote.size(); at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text.substr(at).starts_with(quote)) return at + quote.size();
    if (quote.size() == 1 && text[at] == '\n') return at;
  }
  return text.size();
}

/// The length of the statement that `text` starts with, which goes on over lines within brackets and strings.
size_t statement_size(std::string_view text) {
  int depth = 0;
  size_t at = 0;
  while (at < text.size() && (text[at] != '\n' || depth > 0)) {
    const char next = text[at];
    if (next == '#') {
      at = text.find('\n', at);
    } else if (next == '"' || next == '\'') {
      at += literal_size(text.substr(at));
    } else {
      if (std::string_view("([{").find(next) != npos) ++depth;
      if (std::string_view(")]}").find(next) != npos) --depth;
      at += next == '\\' ? 2 : 1;
    }
  }
  return at < text.size() ? at + 1 : text.size();
}

bool take_keyword(std::string_view& text, std::string_view keyword) {
  if (!text.starts_with(keyword) || text.find_first_of(" \t") != keyword.size()) return false;
  text.remove_prefix(std::min(text.find_first_not_of(" \t", keyword.size()), text.size()));
  return true;
}

}  // namespace

void number_namesakes(std::span<GeneratedSymbol> symbols) {
  using Place = std::pair<uint32_t, uint32_t>;
  std::map<std::pair<std::string, std::string>, std::set<Place>> places;
  for (const GeneratedSymbol& symbol : symbols) {
    if (const auto& script = symbol.script) places[{script->name, script->file}].emplace(script->line, script->column);
  }
  for (GeneratedSymbol& symbol : symbols) {
    if (!symbol.script) continue;
    protocol::ScriptFunction& script = *symbol.script;
    const std::set<Place>& namesakes = places.at({script.name, script.file});
    if (namesakes.size() == 1 && script.name != protocol::anonymous_function) continue;
    const auto earlier = std::distance(namesakes.begin(), namesakes.find({script.line, script.column}));
    script.name += fmt::format("[#{}]", earlier + 1);
  }
}

std::map<std::string, uint32_t> python_definitions(std::string_view text) {
  struct Scope {
    size_t indent;
    std::string prefix;
  };
  std::vector<Scope> scopes;
  std::map<std::string, uint32_t> lines{{"<module>", 1}};
  for (uint32_t next_line = 1; !text.empty();) {
    std::string_view statement = text.substr(0, statement_size(text));
    text.remove_prefix(statement.size());
    const uint32_t line = next_line;
    next_line += std::ranges::count(statement, '\n');
    const size_t indent = statement.find_first_not_of(" \t\f\r\n");
    if (indent == npos || statement[indent] == '#') continue;
    while (!scopes.empty() && scopes.back().indent >= indent) scopes.pop_back();

    statement.remove_prefix(indent);
    take_keyword(statement, "async");
    const bool is_function = take_keyword(statement, "def");
    if (!is_function && !take_keyword(statement, "class")) continue;
    std::string name = scopes.empty() ? "" : scopes.back().prefix;
    name += statement.substr(0, statement.find_first_of(" \t([:"));
    lines.try_emplace(name, line);
    scopes.push_back({indent, name + (is_function ? ".<locals>." : ".")});
  }
  return lines;
}

void find_python_lines(Profile& profile) {
  constexpr std::string_view prefix = protocol::prefix_of(protocol::Language::python);
  std::map<Index, std::map<std::string, uint32_t>> definitions;
  for (Frame& frame : profile.frames) {
    Function& function = profile.functions[frame.function];
    if (function.file == no_index || !is_script_function(profile, frame.function)) continue;
    const std::optional<std::string>& text = profile.files[function.file].text;
    if (!text || !function.name.starts_with(prefix)) continue;
    const auto [lines, is_new] = definitions.try_emplace(function.file);
    if (is_new) lines->second = python_definitions(*text);
    const auto found = lines->second.find(function.name.substr(prefix.size()));
    if (found != lines->second.end()) frame.line = function.line = found->second;
  }
}

}  // namespace whittle
