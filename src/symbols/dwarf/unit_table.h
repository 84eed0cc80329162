#pragma once

#include <array>

#include "symbols/elf/packed.h"

namespace whittle {

enum class Optimised : uint32_t { unknown, no, yes };

struct UnitFacts {
  uint32_t producer = 0;
  uint32_t directory = 0;
  uint32_t source = 0;  ///< The file that was compiled.
  Optimised optimised = Optimised::unknown;
  uint32_t lacks_supplement = 0;  ///< Part of the description is in a dwz file that was not found.
};

struct UnitFile {
  uint32_t path = 0;
  uint32_t has_md5 = 0;
  std::array<uint8_t, 16> md5{};
};

/// A function of the source, however many copies of it there are.
struct UnitFunction {
  FileAddress address = FileAddress::unknown;  ///< An address within a copy that is not inlined, if there is one.
  uint32_t name = 0;                           ///< The mangled name, if the compiler gives one.
  uint32_t file = no_row;
  uint32_t line = 0;
};

/// One copy of a function's code: standing alone, or inlined into another scope.
struct UnitScope {
  uint32_t function = no_row;
  uint32_t inlined_into = no_row;  ///< Always an earlier scope.
  uint32_t call_file = no_row;
  uint32_t call_line = 0;
};

/// What the debug information of one compilation unit says about its code. Names and paths are offsets in `strings`.
struct UnitTable {
  explicit UnitTable(std::string_view block) {
    unpack(block, facts, files, functions, scopes, scope_spans, lines, strings);
  }

  [[nodiscard]] std::string_view text(uint32_t offset) const { return &strings[offset]; }
  [[nodiscard]] bool is_rust() const { return text(facts[0].producer).find("rustc") != std::string_view::npos; }

  std::span<const UnitFacts> facts;
  std::span<const UnitFile> files;
  std::span<const UnitFunction> functions;
  std::span<const UnitScope> scopes;
  std::span<const AddressSpan> scope_spans;  ///< The innermost scope at each address.
  std::span<const AddressSpan> lines;
  std::span<const char> strings;
};

/// Calls `visit` with a row of `files` and a line, at least once for each line that has instructions or an inlined
/// call.
void for_each_line_with_code(const UnitTable& unit, auto visit) {
  for (const AddressSpan& span : unit.lines) {
    if (span.row != no_row && span.line != 0) visit(span.row, span.line);
  }
  std::vector<bool> is_seen(unit.scopes.size());
  for (const AddressSpan& span : unit.scope_spans) {
    for (uint32_t row = span.row; row != no_row && !is_seen[row]; row = unit.scopes[row].inlined_into) {
      is_seen[row] = true;
      const UnitScope& scope = unit.scopes[row];
      if (scope.call_file != no_row && scope.call_line != 0) visit(scope.call_file, scope.call_line);
    }
  }
}

}  // namespace whittle
