#pragma once

#include <functional>
#include <string>
#include <vector>

#include "output/terminal.h"

namespace whittle {

enum class Align : uint8_t { left, right };

struct Column {
  std::string heading;  ///< With no headings at all, the table has no heading line.
  Align align = Align::left;
  bool shrinks = false;      ///< May be shortened so that rows fit the terminal.
  size_t widest = SIZE_MAX;  ///< Longer cells are shortened, whatever room there is.
  int expendable = 0;        ///< Where rows cannot fit otherwise, the column with the highest of these is left out.
};

/// A column of numbers that a narrow terminal does without.
inline Column expendable(int rank, std::string heading) {
  return {.heading = std::move(heading), .align = Align::right, .expendable = rank};
}

struct Cell {
  using Shorten = std::function<std::string(std::string_view text, size_t width)>;

  Cell(std::string text, Colour colour = Colour::plain, Shorten shorten = shortened)
      : text(std::move(text)), colour(colour), shorten(std::move(shorten)) {}
  Cell(const char* text) : text(text) {}

  std::string text;
  Colour colour = Colour::plain;
  Shorten shorten = shortened;
};

/// Aligned columns. Cells are made printable here, so they may hold any bytes. A column with only empty cells is left
/// out. Where the width has no limit, a very long cell pushes the rest of its own row aside, and no other.
class TextTable {
 public:
  explicit TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

  /// Missing cells at the end are empty.
  void add_row(std::vector<Cell> cells);

  [[nodiscard]] std::string render(const Terminal& terminal, size_t indent = 0) const;

 private:
  using Texts = std::vector<std::string>;

  [[nodiscard]] Texts fitted(size_t column, size_t width) const;
  [[nodiscard]] std::vector<size_t> widths(const std::vector<Texts>& texts, size_t available) const;

  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace whittle
