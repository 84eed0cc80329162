#include <dlfcn.h>

#include "base/error.h"
#include "x86/zydis_on_demand.h"

namespace whittle::x86 {

void* find_in_zydis(const char* name) {
  void* const library = dlopen(ZYDIS_SONAME, RTLD_LAZY);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw could_not_measure("cannot load Zydis: {}; install it", dlerror());
  return function;
}

}  // namespace whittle::x86
