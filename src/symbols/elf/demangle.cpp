#include "symbols/elf/demangle.h"

#include <llvm/Demangle/Demangle.h>

#include <csetjmp>
#include <cstdlib>
#include <memory>

#define HAVE_DECL_BASENAME 1  // Without this, libiberty declares a basename that clashes with glibc's.
#include <libiberty/demangle.h>

namespace whittle {
namespace {

using AllocatedText = std::unique_ptr<char, decltype(&std::free)>;

/// A name can double in length with every few bytes of its symbol. One that passes this stays mangled.
constexpr size_t longest_name = 1U << 20;
/// LLVM's demangler cannot be stopped on the way, so it gets no longer a symbol than libiberty takes.
constexpr size_t longest_for_llvm = 1024;

struct GrowingName {
  std::string text;
  std::jmp_buf when_too_long;
};

void append_piece(const char* piece, size_t length, void* growing) {
  GrowingName& name = *static_cast<GrowingName*>(growing);
  if (name.text.size() + length > longest_name) std::longjmp(name.when_too_long, 1);  // libiberty has no other way out.
  name.text.append(piece, length);
}

/// Returns false for a symbol that libiberty does not know. Rust comes first, as its older symbols are valid C++ too.
bool by_libiberty(const std::string& mangled, GrowingName& name) {
  if (setjmp(name.when_too_long) != 0) {
    name.text = mangled;
    return true;
  }
  constexpr int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI;
  // The older ones end in a hash, which starts with "17h".
  const bool may_be_rust = mangled.starts_with("_R") || mangled.find("17h") != std::string::npos;
  if (may_be_rust && rust_demangle_callback(mangled.c_str(), options, append_piece, &name) != 0) return true;
  name.text.clear();
  return cplus_demangle_v3_callback(mangled.c_str(), options, append_piece, &name) != 0;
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
  GrowingName name{};
  if (!by_libiberty(mangled, name)) name.text = by_llvm(mangled);
  return std::move(name.text.append(symbol.substr(mangled.size())));
}

}  // namespace whittle
