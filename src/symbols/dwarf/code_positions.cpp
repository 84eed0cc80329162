#include "symbols/dwarf/code_positions.h"

#include <dwarf.h>

#include "symbols/dwarf/attributes.h"
#include "symbols/dwarf/scope_reader.h"
#include "symbols/elf/debug_file.h"

namespace whittle {
namespace {

constexpr unsigned call_discriminator = 0x2136;  // DW_AT_GNU_discriminator, which libdw's header lacks.

}  // namespace

CodePositions::CodePositions(const ElfFile& object)
    : object_(object),
      debug_file_(find_debug_file(object)),
      supplement_(find_supplement(debug_file_ ? *debug_file_ : object)),
      debug_info_(object, debug_file_ ? *debug_file_ : object, supplement_) {
  if (debug_info_.handle() == nullptr || (debug_file_ ? *debug_file_ : object).debug_section("info") == nullptr) return;
  BuiltTable built = debug_info_.build_index();
  problem_ = debug_info_.lacks_supplement() ? DebugProblem::missing_part : built.problem;
  index_block_ = std::move(built.block);
  index_ = UnitIndex(index_block_);
}

CodePosition CodePositions::at(FileAddress address) {
  CodePosition found;
  const uint32_t row = span_at(index_.spans, address, found.end).row;
  if (row == no_row) return found;
  const auto [entry, is_new] = units_.try_emplace(row);
  Unit& unit = entry->second;
  try {
    if (is_new) unit = read_unit(index_.offsets[row]);
  } catch (const MalformedBytes&) {
    problem_ = DebugProblem::damaged;
  }
  const uint32_t copy = span_at(unit.copy_spans, address, found.end).row;
  if (copy != no_row) found.copy = &unit.copies[copy];
  const AddressSpan line = span_at(unit.lines, address, found.end);
  if (line.row != no_row) found.position = {line.line, line.row};
  return found;
}

CodePositions::Unit CodePositions::read_unit(uint64_t offset) {
  Dwarf_Die skeleton{};
  uint8_t type = 0;
  if (dwarf_offdie(debug_info_.handle(), offset, &skeleton) == nullptr ||
      dwarf_cu_info(skeleton.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr) != 0) {
    throw MalformedBytes("a unit cannot be read");
  }
  const std::optional<Dwarf_Die> whole = type == DW_UT_skeleton ? debug_info_.split_units().find(skeleton) : skeleton;
  if (!whole) problem_ = std::max(problem_, DebugProblem::missing_part);
  Dwarf_Attribute attribute;
  if (!whole || dwarf_attr(&skeleton, DW_AT_stmt_list, &attribute) == nullptr) return {};
  const LineProgram program(debug_info_.line_sections(), number_of(&attribute, 0),
                            string_attribute(skeleton, DW_AT_comp_dir));

  StringPool strings;
  std::vector<UnitFile> files;
  for (const LineFile& file : program.files()) files.push_back({strings.add(file.path)});
  std::vector<Dwarf_Die> entries;
  UnitScopes scopes = read_scopes(*whole, object_, strings, files, entries);
  if (scopes.damaged) throw MalformedBytes("an entry cannot be read");

  const bool is_by_llvm = string_attribute(*whole, DW_AT_producer).find("clang") != std::string_view::npos;
  Unit unit{std::vector<FunctionCopy>(entries.size()), std::move(scopes.spans),
            program.rows_with_discriminators(object_)};
  for (AddressSpan& span : unit.lines) {
    if (!is_by_llvm && span.row != no_row) span.row = 0;
  }
  for (size_t row = 0; row < entries.size(); ++row) {
    const UnitScope& scope = scopes.scopes[row];
    const UnitFunction& function = scopes.functions[scope.function];
    FunctionCopy& copy = unit.copies[row];
    copy.name = linkage_name(entries[row]);
    if (copy.name.empty()) copy.name = string_attribute(entries[row], DW_AT_name);
    if (function.file != no_row) copy.file = &strings.characters[files[function.file].path];
    copy.line = function.line;
    if (scope.inlined_into == no_row) continue;
    copy.inlined_into = &unit.copies[scope.inlined_into];
    copy.call.line = scope.call_line;
    if (is_by_llvm) copy.call.discriminator = number_of(dwarf_attr(&entries[row], call_discriminator, &attribute), 0);
  }
  return unit;
}

}  // namespace whittle
