#pragma once

#include "symbols/elf/elf_file.h"

namespace whittle {

/// An entry of a procedure linkage table: the few instructions through which a call reaches a shared library.
struct PltStub {
  FileAddress start{};
  FileAddress end{};
  std::string_view target;
  /// A stub for an indirect function has no target, but a resolver, which picks one when the program is loaded.
  FileAddress resolver = FileAddress::unknown;
};

/// Empty for a file of an architecture that this build does not know.
std::vector<PltStub> plt_stubs(const ElfFile& file);

}  // namespace whittle
