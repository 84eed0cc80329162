#pragma once

#include <elfutils/libdw.h>

#include <memory>

#include "symbols/dwarf/line_table.h"

namespace whittle {

/// Which compilation unit holds each address.
struct UnitIndex {
  UnitIndex() = default;
  explicit UnitIndex(std::string_view block) { unpack(block, offsets, split_units, spans); }

  std::span<const uint64_t> offsets;
  std::span<const uint32_t> split_units;  ///< Those that go on in a .dwo file.
  std::span<const AddressSpan> spans;
};

enum class DebugProblem : uint8_t { none, missing_part, damaged };

struct BuiltTable {
  std::string block;
  DebugProblem problem = DebugProblem::none;
  bool cacheable = true;  ///< False where it depends on other files, or lacks something.
};

/// Open DWARF. Opening is slow where it is compressed, so it happens only when the cache lacks something.
class DebugInfo {
 public:
  /// Both outlive it. `holder` is `object` itself or its debug file.
  DebugInfo(const ElfFile& object, const ElfFile& holder);

  /// For a `UnitIndex`.
  BuiltTable build_index();
  /// For a `UnitTable`.
  BuiltTable build_unit(uint64_t offset);

 private:
  void prepare_section(const ElfSection& section);

  const ElfFile& object_;
  std::vector<std::unique_ptr<char[]>> decompressed_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  LineSections line_sections_;
  bool lacks_supplement_ = false;
};

}  // namespace whittle
