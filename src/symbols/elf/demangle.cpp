#include "symbols/elf/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include <cstdlib>
#include <memory>

#define HAVE_DECL_BASENAME 1  // Without this, libiberty declares a basename that clashes with glibc's.
#include <libiberty/demangle.h>

namespace whittle {
namespace {

using AllocatedText = std::unique_ptr<char, decltype(&std::free)>;

/// libiberty stops here too. A name can double in length with every few bytes of its symbol, and neither has a bound.
constexpr size_t longest_for_llvm = 1024;

AllocatedText by_libiberty(const std::string& mangled) {
  return {cplus_demangle(mangled.c_str(), DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI), std::free};
}

/// Gives the name the form of libiberty's, which the rest of whittle takes apart: no constraint follows the parameters,
/// and a suffix reads " [clone .cold]".
std::string by_llvm(const std::string& mangled) {
  const std::string_view bare = std::string_view(mangled).substr(0, mangled.find('.'));
  const AllocatedText text(bare.size() > longest_for_llvm ? nullptr : llvm::itaniumDemangle(bare), std::free);
  if (!text) return mangled;
  std::string name = text.get();
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '(' || name[at] == ')') depth += name[at] == '(' ? 1 : -1;
    if (depth == 0 && std::string_view(name).substr(at).starts_with(" requires ")) name.resize(at);
  }
  if (bare.size() == mangled.size()) return name;
  return name.append(" [clone ").append(mangled, bare.size()).append("]");
}

}  // namespace

std::string demangled(std::string_view symbol) {
  if (!is_mangled(symbol)) return std::string(symbol);
  const std::string mangled(symbol.substr(0, symbol.find('@')));
  // The two spell some names differently, and stored profiles have libiberty's spelling. So LLVM gets only what that
  // refuses: the concepts of C++20.
  const AllocatedText name = by_libiberty(mangled);
  return (name ? std::string(name.get()) : by_llvm(mangled)).append(symbol.substr(mangled.size()));
}

}  // namespace whittle
