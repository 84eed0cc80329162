#pragma once

// Compilers and linkers fold functions whose code is equal into one. A call of any of them then runs the same
// instructions, and nothing tells which was meant. Folding leaves one of two traces:
//
//   several symbols at one address     GCC for static functions, rustc, and linkers given --icf
//   a function that is a single jump   GCC, where the two addresses must differ
//
// An alias that the author declared looks like the first, and a wrapper like the second. Both are sound ways to call
// one function, and only the debug information tells them from folding.

#include <set>
#include <unordered_map>

#include "symbols/naming/object_symbols.h"

namespace whittle {

/// Where the debug information defines a function.
struct Definition {
  const UnitTable* unit = nullptr;
  const UnitFunction* function = nullptr;
};

/// The same for a function's clones, and for the variants of a constructor or destructor.
std::string source_name_of(std::string_view symbol);

class FoldedFunctions {
 public:
  explicit FoldedFunctions(ObjectSymbols& object);

  /// The symbols of the other functions that run the code at `address`, where the function `symbol` starts.
  /// `name` is that symbol demangled, if the caller has it, which saves time.
  std::vector<std::string_view> others_at(FileAddress address, std::string_view symbol, std::string_view name = {});

  /// The definition of one of the functions that run the code at `address`, if just one fits its symbol.
  std::optional<Definition> definition(FileAddress address, std::string_view symbol);

 private:
  bool is_folded_jump(const SymbolAlias& alias);
  bool is_declared_alias(const SymbolAlias& alias, std::string_view symbol, bool symbol_is_weak);
  const UnitTable* unit_at(FileAddress address);
  void index(const UnitTable& unit);
  [[nodiscard]] std::vector<Definition> indexed_definitions(std::string_view symbol) const;

  ObjectSymbols& object_;
  bool linker_can_fold_;
  bool searched_all_units_ = false;
  std::set<const UnitTable*> indexed_;
  /// By mangled name, or else by the function's own name without its scopes.
  std::unordered_multimap<std::string, Definition> definitions_;
};

}  // namespace whittle
