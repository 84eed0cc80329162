#include "symbols/elf/symbol_aliases.h"

#include "symbols/elf/instruction_set.h"

namespace whittle {
namespace {

std::string_view code_of(const ElfFile& object, const ElfSymbol& symbol) {
  return object.bytes_at(symbol.address).substr(0, symbol.size);
}

bool is_plain_function(const ElfSymbol& symbol) { return symbol.type == STT_FUNC && symbol.size != 0; }

bool shares_address(std::span<const ElfSymbol> symbols, const ElfSymbol& symbol) {
  const auto is_another = [&](const ElfSymbol& other) { return &other != &symbol && is_plain_function(other); };
  return std::ranges::any_of(std::ranges::equal_range(symbols, symbol.address, {}, &ElfSymbol::address), is_another);
}

}  // namespace

std::vector<SymbolAlias> find_aliases(const ElfFile& object, std::span<const ElfSymbol> symbols, StringPool& strings) {
  const InstructionSet* const instructions = find_instruction_set(object.architecture());
  // The C library gives most functions several names, on purpose and all for the same thing.
  const bool is_system = is_system_object(object.path().filename().native());
  std::vector<SymbolAlias> aliases;
  for (const ElfSymbol& symbol : symbols) {
    const auto add = [&](FileAddress address, AliasKind kind) {
      if (object.is_code(address)) aliases.push_back({address, symbol.address, strings.add(symbol.name), kind});
    };
    if (symbol.type == STT_GNU_IFUNC && instructions != nullptr && !(is_system && symbol.binding == STB_LOCAL)) {
      for (const FileAddress choice : instructions->addresses_taken(code_of(object, symbol), symbol.address)) {
        add(choice, AliasKind::indirect);
      }
    }
    if (is_system || !is_plain_function(symbol)) continue;
    if (shares_address(symbols, symbol)) {
      const AliasKind unless_weak = symbol.binding == STB_GLOBAL ? AliasKind::exported : AliasKind::starts_here;
      add(symbol.address, symbol.binding == STB_WEAK ? AliasKind::weak : unless_weak);
    }
    if (instructions == nullptr) continue;
    if (const auto target = instructions->sole_jump_target(code_of(object, symbol), symbol.address)) {
      add(*target, AliasKind::jumps_here);
    }
  }
  std::ranges::stable_sort(aliases, {}, &SymbolAlias::address);
  return aliases;
}

}  // namespace whittle
