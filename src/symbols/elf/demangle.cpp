#include "symbols/elf/demangle.h"

#include <cstdlib>
#include <memory>

#define HAVE_DECL_BASENAME 1  // Without this, libiberty declares a basename that clashes with glibc's.
#include <libiberty/demangle.h>

namespace whittle {

std::string demangled(std::string_view symbol) {
  if (!is_mangled(symbol)) return std::string(symbol);
  const std::string mangled(symbol.substr(0, symbol.find('@')));
  const std::unique_ptr<char, decltype(&std::free)> name(
      cplus_demangle(mangled.c_str(), DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI), std::free);
  return std::string(name ? name.get() : mangled).append(symbol.substr(mangled.size()));
}

}  // namespace whittle
