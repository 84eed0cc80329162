#pragma once

// With -gsplit-dwarf, a binary keeps a skeleton of each unit: its lines, its addresses, and the name of the .dwo file
// with the rest. libdw joins the two, but looks for that file only where the build left it, and before version 0.191
// reads no .dwp package. It cannot be told of another place either. So for a unit that is elsewhere, it is given a
// stand-in: a skeleton with the same ID and addresses, which names the file that we have found or extracted.

#include <deque>

#include "symbols/dwarf/dwarf_in_memory.h"
#include "symbols/elf/elf_file.h"

namespace whittle {

class SplitUnits {
 public:
  /// For an object that is not linked: finds no package, and looks in no folder of its own.
  SplitUnits() = default;
  /// `holder` has the skeletons of `object`. Both must outlive this.
  SplitUnits(const ElfFile& object, const ElfFile& holder) : object_(&object), holder_(&holder) {}

  /// The whole unit that a skeleton stands for. It lasts as long as this and the skeleton do.
  std::optional<Dwarf_Die> find(Dwarf_Die& skeleton);

 private:
  struct StandIn {
    std::string info;
    std::string abbreviations;
    std::optional<DwarfInMemory> dwarf;
  };

  std::optional<Dwarf_Die> read_from(const Path& file, Dwarf_Die& skeleton);
  std::optional<Dwarf_Die> read_from_image(std::string_view image, Dwarf_Die& skeleton);
  [[nodiscard]] std::vector<Path> folders() const;
  const std::vector<ElfFile>& packages();

  const ElfFile* object_ = nullptr;
  const ElfFile* holder_ = nullptr;
  std::optional<std::vector<ElfFile>> packages_;
  std::deque<StandIn> stand_ins_;
};

}  // namespace whittle
