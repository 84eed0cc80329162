#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

struct UnwoundRange {
  FileAddress start{};
  FileAddress end{};
  bool starts_within_frame = false;  ///< If so, it is a piece of a function, such as a `.cold` one.
};

/// The functions that .eh_frame describes, which `strip` leaves in place; sorted. Damage ends the list early.
std::vector<UnwoundRange> unwind_ranges(const ElfFile& file);

}  // namespace whittle
