#include "symbols/naming/code_inventory.h"

#include "symbols/naming/object_symbols.h"
#include "symbols/naming/tidy_path.h"

namespace whittle {

std::optional<ElfFile> open_build_that_ran(const Object& object) {
  std::optional<ElfFile> file = ElfFile::open(object.path);
  if (!file || file->build_id() != object.build_id || loaded_sizes(file->sections()) != object.sizes)
    return std::nullopt;
  return file;
}

std::optional<std::map<std::string, FileInventory>> code_inventory(const Object& object) {
  std::optional<ElfFile> file = open_build_that_ran(object);
  if (!file) return std::nullopt;
  ObjectSymbols symbols(std::move(*file));
  std::map<std::string, FileInventory> files;
  for (uint32_t row = 0; row < symbols.units().offsets.size(); ++row) {
    const UnitTable& unit = symbols.preload(row);
    std::vector<FileInventory*> inventories(unit.files.size());
    const auto inventory_of = [&](uint32_t source) -> FileInventory& {
      if (inventories[source] == nullptr) inventories[source] = &files[tidy_path(unit.text(unit.files[source].path))];
      return *inventories[source];
    };
    for_each_line_with_code(unit, [&](uint32_t source, uint32_t line) { inventory_of(source).lines.insert(line); });
    for (const AddressSpan& span : unit.scope_spans) {
      const uint32_t described = span.row == no_row ? no_row : unit.scopes[span.row].function;
      if (described == no_row || unit.functions[described].file == no_row) continue;
      const UnitFunction& function = unit.functions[described];
      const auto [entry, is_new] = inventory_of(function.file).functions.try_emplace(function.line);
      if (is_new) entry->second = symbols.function_name(unit, described);
    }
  }
  symbols.save();
  return files;
}

}  // namespace whittle
