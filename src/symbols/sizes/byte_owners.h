#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/elf/elf_members.h"

namespace whittle {

/// Some of an object's loaded bytes. The views last only as long as the call that gets them.
struct OwnedBytes {
  const MemberSection* section = nullptr;
  uint64_t size = 0;
  const char* symbol = nullptr;              ///< The mangled name; null if no symbol covers the bytes.
  std::string_view local_to;                 ///< The unit of a local symbol, as the symbol table names it.
  std::string_view source;                   ///< Empty without debug information.
  std::span<const std::string_view> folded;  ///< The mangled names of the other functions that have this code.
};

/// What the debug information of a member shows, besides who owns its bytes.
struct MemberOrigins {
  std::vector<std::string> roots;  ///< The folders and main files of the units that it was compiled from.
  bool lacks_debug_part = false;   ///< A .dwo, .dwp or dwz file was not found.
  bool is_stripped = true;
};

/// Divides every loaded byte of `member`, which is `path` or lies in it, among symbols and source files. Code goes by
/// the line table, so inlined code belongs to the file that it was written in; data goes by where it is defined.
/// Folded functions take time to find, and may be left out unless `names_folded`.
MemberOrigins divide_loaded_bytes(const Path& path, const ElfMember& member, bool names_folded,
                                  const std::function<void(const OwnedBytes&)>& visit);

}  // namespace whittle
