#include "symbols/elf/symbol_table.h"

#include <fmt/compile.h>
#include <fmt/core.h>

#include <array>

#include "base/function_name.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/plt_stubs.h"
#include "symbols/elf/unwind_table.h"

namespace whittle {
namespace {

/// A sort key for the names at one address. The first is shown: `malloc` rather than `__libc_malloc`, and `free` rather
/// than `cfree`.
auto alias_order(const ElfSymbol& symbol) {
  return std::tuple(symbol.size == 0, symbol.type == STT_NOTYPE, symbol.name.find_first_not_of('_'),
                    symbol.binding == STB_LOCAL, symbol.name.size(), symbol.name);
}

/// The symbols that name code, sorted by address, with the best name first at each.
std::vector<ElfSymbol> code_symbols(const ElfFile& object, std::vector<ElfSymbol> symbols) {
  std::erase_if(symbols, [&](const ElfSymbol& symbol) {
    const bool label = symbol.type == STT_NOTYPE && !symbol.name.starts_with('$') && !symbol.name.starts_with('.');
    const bool function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
    return !(label || function) || !symbol.defined || symbol.name.empty() || !object.is_code(symbol.address);
  });
  std::ranges::sort(symbols, [](const ElfSymbol& left, const ElfSymbol& right) {
    return left.address != right.address ? left.address < right.address : alias_order(left) < alias_order(right);
  });
  return symbols;
}

/// The compiler option that added instrumentation to the object, told by the symbols that such code uses. If there are
/// several, it is the earliest in the list.
std::string_view instrumentation_of(const ElfFile& object, std::span<const ElfSymbol> symbols) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 12> markers{{
      {"__asan_init", "-fsanitize=address"},
      {"__hwasan_init", "-fsanitize=hwaddress"},
      {"__tsan_init", "-fsanitize=thread"},
      {"__msan_init", "-fsanitize=memory"},
      {"__ubsan_handle_", "-fsanitize=undefined"},
      {"__gcov_init", "--coverage or -fprofile-generate"},
      {"llvm_gcov_init", "--coverage"},
      {"__llvm_profile_write_file", "-fprofile-instr-generate"},
      {"__cyg_profile_func_enter", "-finstrument-functions"},
      {"__fentry__", "-pg"},
      {"__monstartup", "-pg"},
      {"mcount", "-pg"},
  }};
  // A library that exports a marker provides the instrumentation; it is not instrumented itself.
  const bool is_library = object.header().e_type == ET_DYN && object.section(".interp") == nullptr;
  const auto* found = markers.end();
  for (const ElfSymbol& symbol : symbols) {
    const bool used = symbol.defined ? symbol.type == STT_FUNC && (!is_library || symbol.binding == STB_LOCAL)
                                     : symbol.binding != STB_WEAK;
    if (!used) continue;
    found = std::find_if(markers.begin(), found, [&](const auto& marker) {
      return marker.first == "__ubsan_handle_" ? symbol.name.starts_with(marker.first) : symbol.name == marker.first;
    });
  }
  return found == markers.end() ? "" : found->second;
}

bool starts_function(const ElfSymbol& symbol) {
  const bool local_label = symbol.type == STT_NOTYPE && symbol.binding == STB_LOCAL;
  const std::string_view suffix = symbol.name.substr(without_clone_suffix(symbol.name).size());
  return !local_label && suffix.find(".cold") == std::string_view::npos;
}

/// A symbol with no size, as in assembly, reaches to whatever starts next.
FileAddress label_end(const ElfFile& object, std::span<const ElfSymbol> symbols, size_t label,
                      std::span<const UnwoundRange> unwound) {
  const FileAddress start = symbols[label].address;
  FileAddress end = label + 1 < symbols.size() ? symbols[label + 1].address : highest_address;
  const auto next = std::ranges::upper_bound(unwound, start, {}, &UnwoundRange::start);
  if (next != unwound.end()) end = std::min(end, next->start);
  for (const ElfSection& section : object.sections()) {
    if (section.is_code() && section.end() > start) end = std::min(end, section.end());
  }
  return end;
}

}  // namespace

std::string SymbolTable::name(uint32_t symbol) const {
  if (symbols[symbol].source == SymbolSource::unwind_table)
    return fmt::format(FMT_COMPILE("fn_{:#x}"), value(symbols[symbol].address));
  return demangled(&strings[symbols[symbol].name]);
}

std::string build_symbol_table(const ElfFile& object, const std::optional<ElfFile>& debug) {
  StringPool strings;
  std::vector<TableSymbol> symbols;
  std::vector<AddressRange> ranges;
  const auto add = [&](FileAddress start, FileAddress end, std::string_view name, SymbolSource source, bool is_entry) {
    ranges.push_back({start, end, static_cast<uint32_t>(symbols.size()), static_cast<uint32_t>(source)});
    symbols.push_back({start, name.empty() ? 0 : strings.add(name), source, is_entry});
  };

  std::vector<ElfSymbol> all = best_elf_symbols(object, debug);
  const std::array facts{
      SymbolFacts{is_stripped(object, debug) ? 1U : 0U, strings.add(instrumentation_of(object, all))}};
  std::vector<ElfSymbol> named = code_symbols(object, std::move(all));
  const std::vector<SymbolAlias> aliases = find_aliases(object, named, strings);
  named.erase(std::ranges::unique(named, {}, &ElfSymbol::address).begin(), named.end());
  const std::vector<UnwoundRange> unwound = unwind_ranges(object);

  for (const ElfSection& section : object.sections()) {
    if (!section.is_code()) continue;
    // One unwind entry covers a whole PLT, and says less than the section's name.
    const SymbolSource source = section.name.starts_with(".plt") ? SymbolSource::label : SymbolSource::section;
    add(section.start(), section.end(), fmt::format("[{}]", section.name), source, false);
  }
  for (const UnwoundRange& range : unwound) {
    add(range.start, range.end, "", SymbolSource::unwind_table, !range.starts_within_frame);
  }
  for (size_t index = 0; index < named.size(); ++index) {
    const ElfSymbol& symbol = named[index];
    if (symbol.size != 0) {
      add(symbol.address, symbol.address + symbol.size, symbol.name, SymbolSource::sized_symbol,
          starts_function(symbol));
    } else {
      add(symbol.address, label_end(object, named, index, unwound), symbol.name, SymbolSource::label,
          starts_function(symbol));
    }
  }
  for (PltStub stub : plt_stubs(object)) {
    const auto resolver = std::ranges::lower_bound(named, stub.resolver, {}, &ElfSymbol::address);
    if (resolver != named.end() && resolver->address == stub.resolver) stub.target = resolver->name;
    const std::string target =
        stub.target.empty() ? fmt::format("fn_{:#x}", value(stub.resolver)) : std::string(stub.target);
    add(stub.start, stub.end, target + "@plt", SymbolSource::plt, true);
  }

  const std::vector<AddressSpan> spans = flatten(std::move(ranges));
  // An unwind entry starts a function only where no better source of names covers its start.
  for (uint32_t row = 0; row < symbols.size(); ++row) {
    TableSymbol& symbol = symbols[row];
    if (symbol.source == SymbolSource::unwind_table && span_at(spans, symbol.address).row != row)
      symbol.is_entry = false;
  }
  return pack(facts, symbols, spans, aliases, strings.characters);
}

}  // namespace whittle
