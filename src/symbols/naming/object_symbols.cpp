#include "symbols/naming/object_symbols.h"

#include "base/function_name.h"
#include "symbols/elf/debug_file.h"

namespace whittle {
namespace {

// The numbers of the tables in the cache.
constexpr uint32_t symbols_table = 0;
constexpr uint32_t index_table = 1;
constexpr uint32_t first_unit_table = 2;

constexpr uint64_t max_small_debug_size = uint64_t{32} << 20;

}  // namespace

ObjectSymbols::ObjectSymbols(ElfFile file)
    : file_(std::move(file)),
      debug_file_(find_debug_file(file_)),
      supplement_(find_supplement(debug_file_ ? *debug_file_ : file_)),
      cache_({&file_, debug_file_ ? &*debug_file_ : nullptr, supplement_ ? &*supplement_ : nullptr}),
      names_(file_.path().native()) {}

const ElfSection* ObjectSymbols::debug_entries() const {
  return (debug_file_ ? *debug_file_ : file_).debug_section("info");
}

bool ObjectSymbols::are_tables_ready() {
  return cache_.find(symbols_table) && (debug_entries() == nullptr || cache_.find(index_table));
}

bool ObjectSymbols::is_unit_ready(uint32_t row) { return cache_.find(first_unit_table + row).has_value(); }

void ObjectSymbols::save_without_trimming() {
  cache_.save();
  names_.save();
}

void ObjectSymbols::save() {
  save_without_trimming();
  trim_symbol_cache();
}

const SymbolTable& ObjectSymbols::load_symbols() {
  const std::optional<std::string_view> block = cache_.find(symbols_table);
  return symbols_.emplace(block ? *block : cache_.add(symbols_table, build_symbol_table(file_, debug_file_), true));
}

const UnitIndex& ObjectSymbols::load_index() {
  if (debug_entries() == nullptr) return index_.emplace();
  std::optional<std::string_view> block = cache_.find(index_table);
  if (!block) {
    BuiltTable built = debug_info().build_index();
    problem_ = built.problem;
    block = cache_.add(index_table, std::move(built.block), built.cacheable);
  }
  return index_.emplace(*block);
}

bool ObjectSymbols::has_small_debug_information() const {
  const ElfSection* info = debug_entries();
  return info != nullptr && info->header.sh_size <= max_small_debug_size;
}

DebugInfo& ObjectSymbols::debug_info() {
  if (!debug_info_) debug_info_.emplace(file_, debug_file_ ? *debug_file_ : file_, supplement_);
  return *debug_info_;
}

const ObjectSymbols::LoadedUnit& ObjectSymbols::load(uint32_t row) {
  if (const auto loaded = units_.find(row); loaded != units_.end()) return loaded->second;
  std::optional<std::string_view> block = cache_.find(first_unit_table + row);
  BuiltTable built;
  if (!block) {
    built = debug_info().build_unit(units().offsets[row]);
    block = cache_.add(first_unit_table + row, std::move(built.block), built.cacheable);
  }
  const UnitTable table(*block);
  const DebugProblem problem = table.facts[0].lacks_supplement != 0 ? DebugProblem::missing_part : built.problem;
  return units_.emplace(row, LoadedUnit{table, problem}).first->second;
}

const UnitTable& ObjectSymbols::unit(uint32_t row) {
  const LoadedUnit& loaded = load(row);
  problem_ = std::max(problem_, loaded.problem);
  return loaded.table;
}

std::vector<const UnitTable*> ObjectSymbols::loaded_units() const {
  std::vector<const UnitTable*> tables;
  tables.reserve(units_.size());
  for (const auto& [row, loaded] : units_) tables.push_back(&loaded.table);
  return tables;
}

CodeLocation ObjectSymbols::locate_scope(FileAddress address) {
  CodeLocation location;
  location.symbol = span_from(symbols().spans, address, location.end, cursors_.symbols).row;
  const uint32_t row = span_from(units().spans, address, location.end, cursors_.units).row;
  if (row == no_row) return location;
  if (row != cursors_.unit_row) {
    cursors_.unit = &unit(row);
    cursors_.unit_row = row;
  }
  location.unit = cursors_.unit;
  location.scope = span_from(location.unit->scope_spans, address, location.end, cursors_.scopes).row;
  return location;
}

CodeLocation ObjectSymbols::locate(FileAddress address) {
  if (address < cursors_.scope_start || address >= cursors_.scope.end) {
    cursors_.scope = locate_scope(address);
    cursors_.scope_start = address;
  }
  CodeLocation location = cursors_.scope;
  if (location.unit == nullptr) return location;
  const AddressSpan line = span_from(location.unit->lines, address, location.end, cursors_.lines);
  location.file = line.row;
  location.line = line.line;
  return location;
}

std::string ObjectSymbols::symbol_name(uint32_t symbol) {
  const SymbolTable& table = symbols();
  return table.has_name(symbol) ? names_.demangled(table.text(table.symbols[symbol].name)) : table.name(symbol);
}

std::string ObjectSymbols::function_name(const UnitTable& unit, uint32_t function) {
  const std::string_view given = unit.text(unit.functions[function].name);
  std::string name = names_.demangled(given);
  const uint32_t symbol = span_at(symbols().spans, unit.functions[function].address).row;
  if (name != given || !symbols().has_name(symbol)) return name.empty() ? "(unnamed)" : name;
  // The symbol at that address must have a related name, because a linker may have folded two functions into one.
  const std::string full = symbol_name(symbol);
  const std::string_view shown = without_clone_suffix(full);
  const std::string_view core = std::string_view(name).substr(0, name.find('<'));
  const bool both_lambdas = name.find("{lambda") != std::string::npos && shown.find("{lambda") != std::string::npos;
  const bool related = both_lambdas || shown.find(core) != std::string::npos || name.find(shown) != std::string::npos;
  return related && name != full ? std::string(shown) : name;
}

}  // namespace whittle
