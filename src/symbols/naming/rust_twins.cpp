#include "symbols/naming/rust_twins.h"

#include <absl/strings/str_split.h>

#include <ranges>

#include "base/function_name.h"
#include "symbols/elf/instruction_set.h"

namespace whittle {
namespace {

constexpr auto npos = std::string_view::npos;

struct SourceFunction {
  std::string name;
  uint32_t line = 0;
};

size_t count_word(std::string_view line, std::string_view word) {
  size_t count = 0;
  for (size_t at = line.find(word); at != npos; at = line.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_word_character(line[at - 1])) && (end == line.size() || !is_word_character(line[end]))) ++count;
  }
  return count;
}

std::vector<SourceFunction> never_inlined_functions(const std::vector<std::string>& lines) {
  std::vector<SourceFunction> functions;
  bool is_marked = false;
  for (uint32_t line = 1; line <= lines.size(); ++line) {
    const std::string_view text = std::string_view(lines[line - 1]).substr(0, lines[line - 1].find("//"));
    is_marked = is_marked || text.find("#[inline(never)]") != npos;
    const size_t keyword = text.find("fn ");
    if (keyword == npos || !std::exchange(is_marked, false)) continue;
    const std::string_view rest = text.substr(keyword + std::string_view("fn ").size());
    std::string name(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
    if (!name.empty()) functions.push_back({std::move(name), line});
  }
  return functions;
}

bool is_described(ObjectSymbols& object, std::string_view path, uint32_t line) {
  for (uint32_t row = 0; row < object.units().offsets.size(); ++row) {
    const UnitTable& unit = object.preload(row);
    for (const UnitFunction& function : unit.functions) {
      if (function.line == line && function.file != no_row && unit.text(unit.files[function.file].path) == path)
        return true;
    }
  }
  return false;
}

bool has_symbol(ObjectSymbols& object, const std::string& name) {
  const SymbolTable& table = object.symbols();
  const std::string as_mangled = std::to_string(name.size()) + name;
  return std::ranges::any_of(table.symbols, [&](const TableSymbol& symbol) {
    return table.text(symbol.name) == name || table.text(symbol.name).find(as_mangled) != npos;
  });
}

/// How often the code from `start` to `end` calls `target`, jumps there or takes its address.
size_t count_uses(const ElfFile& file, FileAddress start, FileAddress end, FileAddress target) {
  const InstructionSet* const instructions = find_instruction_set(file.architecture());
  if (instructions == nullptr) return 0;
  const std::string_view code = file.bytes_at(start).substr(0, end - start);
  const std::span bytes(reinterpret_cast<const uint8_t*>(code.data()), code.size());
  size_t uses = std::ranges::count(instructions->addresses_taken(code, start), target);
  // Every offset is tried, so the last byte of one instruction can pass for a prefix of the call that follows it.
  bool follows_match = false;
  for (size_t offset = 0; offset < bytes.size(); ++offset) {
    const bool matches = instructions->decode(bytes.subspan(offset), start + offset).target == target;
    if (matches && !follows_match) ++uses;
    follows_match = matches;
  }
  return uses;
}

}  // namespace

RustTwins removed_rust_twins(ObjectSymbols& object, FileAddress entry) {
  const CodeLocation location = object.locate(entry);
  const UnitTable* unit = location.unit;
  if (unit == nullptr || !unit->is_rust() || location.symbol == no_row) return {};
  const std::string own_name = abbreviated_function(without_clone_suffix(object.symbols().name(location.symbol)), 0);
  std::vector<std::vector<std::string>> texts(unit->files.size());
  std::vector<SourceFunction> removed;
  for (size_t file = 0; file < texts.size(); ++file) {
    const std::string_view path = unit->text(unit->files[file].path);
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) continue;
    texts[file] = absl::StrSplit(try_read_file(path).value_or(""), '\n');
    for (SourceFunction& function : never_inlined_functions(texts[file])) {
      if (is_described(object, path, function.line) || has_symbol(object, function.name)) continue;
      removed.push_back(std::move(function));
    }
  }

  RustTwins twins;
  for (size_t span = 0; span + 1 < unit->lines.size(); ++span) {
    const auto [start, file, line] = unit->lines[span];
    if (file == no_row || line == 0 || line > texts[file].size()) continue;
    const std::string_view text = texts[file][line - 1];
    const auto is_named = [&](const SourceFunction& function) { return count_word(text, function.name) != 0; };
    const auto named = std::ranges::find_if(removed, is_named);
    if (named == removed.end() || count_word(text, own_name) != 0) continue;
    if (count_uses(object.file(), start, unit->lines[span + 1].start, entry) != 0) twins.certain.push_back(named->name);
  }
  for (const SourceFunction& function : removed) {
    size_t mentions = 0;
    for (const std::string& line : texts | std::views::join) mentions += count_word(line, function.name);
    if (mentions > 1) twins.possible.push_back(function.name);
  }
  return twins;
}

}  // namespace whittle
