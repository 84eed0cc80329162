#pragma once

#include <elfutils/libdw.h>

#include <memory>

#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/split_units.h"

namespace whittle {

/// Which compilation unit holds each address.
struct UnitIndex {
  UnitIndex() = default;
  explicit UnitIndex(std::string_view block) { unpack(block, offsets, split_units, spans); }

  std::span<const uint64_t> offsets;
  std::span<const uint32_t> split_units;  ///< The units whose description continues in a .dwo file.
  std::span<const AddressSpan> spans;
};

enum class DebugProblem : uint8_t { none, missing_part, damaged };

struct BuiltTable {
  std::string block;
  DebugProblem problem = DebugProblem::none;
  bool cacheable = true;  ///< False if the table depends on other files, or is incomplete.
};

/// The DWARF of one object, opened with libdw. Opening is slow if it is compressed, so it happens only when the cache
/// lacks a table.
class DebugInfo {
 public:
  /// `holder` is the file that has the DWARF: `object` itself, or its debug file. All three must outlive this.
  DebugInfo(const ElfFile& object, const ElfFile& holder, const std::optional<ElfFile>& supplement);

  /// Null if there is no DWARF that can be read.
  [[nodiscard]] Dwarf* handle() const { return dwarf_.get(); }
  SplitUnits& split_units() { return split_units_; }
  [[nodiscard]] const LineSections& line_sections() const { return line_sections_; }
  [[nodiscard]] bool lacks_supplement() const { return lacks_supplement_; }

  /// Builds the block that a `UnitIndex` views.
  BuiltTable build_index();
  /// Builds the block that a `UnitTable` views, for the unit at `offset` in .debug_info.
  BuiltTable build_unit(uint64_t offset);

 private:
  void prepare_section(const ElfSection& section);
  Dwarf* open_supplement(const ElfFile& supplement);

  const ElfFile& object_;
  std::vector<std::unique_ptr<char[]>> decompressed_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> supplement_{nullptr, dwarf_end};
  std::optional<DwarfInMemory> supplement_of_strings_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  SplitUnits split_units_;
  LineSections line_sections_;
  bool was_given_supplement_;
  bool lacks_supplement_ = false;
};

}  // namespace whittle
