// whittle carries Zydis inside it, as the runtime does. It then needs no library of one release of one distribution,
// and the code that it translates for the store is decoded just as the runtime would decode it.

#include <cstring>

#include "base/error.h"
#include "base/invariant.h"
#include "engine/runtime/system/elf_image.h"
#include "x86/zydis_on_demand.h"

// The linker's bounds of what zydis_file.S holds.
extern std::byte zydis_begin[] asm("__start_whittle_zydis");  // NOLINT(modernize-avoid-c-arrays)
extern std::byte zydis_end[] asm("__stop_whittle_zydis");     // NOLINT(modernize-avoid-c-arrays)

namespace whittle::x86 {
namespace {

[[noreturn]] void fail_in_zydis() { invariant_broken("Zydis failed a check, or called a function that whittle lacks"); }

/// A fortified function takes one more argument, which the plain one ignores.
const void* import_for_zydis(std::string_view name) {
  if (name == "memcpy" || name == "memmove" || name == "__memcpy_chk")
    return reinterpret_cast<const void*>(&std::memmove);
  if (name == "memset" || name == "__memset_chk") return reinterpret_cast<const void*>(&std::memset);
  if (name == "strlen") return reinterpret_cast<const void*>(&std::strlen);
  return reinterpret_cast<const void*>(&fail_in_zydis);
}

/// The library moves within its own bytes, so this can be tried only once.
bool load_zydis() {
  return engine::unfold_library({&zydis_begin[0], &zydis_end[0]}) &&
         engine::ElfImage(zydis_begin).relocate(import_for_zydis);
}

}  // namespace

void* find_in_zydis(const char* name) {
  static const bool is_loaded = load_zydis();
  void* const function = is_loaded ? engine::ElfImage(zydis_begin).function(name) : nullptr;
  if (function == nullptr) {
    throw could_not_measure("cannot load {} from the Zydis inside whittle; build with -DWHITTLE_ARCHIVES=OFF", name);
  }
  return function;
}

}  // namespace whittle::x86
