#include "output/text_table.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace whittle {
namespace {

constexpr size_t column_gap = 2;
constexpr size_t narrowest_column = 16;

}  // namespace

void TextTable::add_row(std::vector<Cell> cells) {
  cells.resize(columns_.size(), "");
  for (Cell& cell : cells) cell.text = printable(cell.text);
  rows_.push_back(std::move(cells));
}

std::vector<size_t> TextTable::widths(size_t available) const {
  std::vector<size_t> result(columns_.size());
  size_t total = 0;
  for (size_t column = 0; column < columns_.size(); ++column) {
    size_t& width = result[column];
    for (const auto& row : rows_) width = std::max(width, display_width(row[column].text));
    if (width == 0) continue;
    width = std::max(width, display_width(printable(columns_[column].heading)));
    total += width + (total == 0 ? 0 : column_gap);
  }
  // The widest column gives way first, one character at a time.
  for (; total > available; --total) {
    size_t* widest = nullptr;
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column].shrinks && (widest == nullptr || result[column] >= *widest)) widest = &result[column];
    }
    if (widest == nullptr || *widest <= narrowest_column) break;
    --*widest;
  }
  return result;
}

std::string TextTable::render(const Terminal& terminal, size_t indent) const {
  const std::vector<size_t> width = widths(terminal.columns > indent ? terminal.columns - indent : SIZE_MAX);
  std::string text;
  const auto add_line = [&](const std::vector<Cell>& cells) {
    size_t spaces = indent;  // Spaces are written only when text follows, so that no line ends in them.
    for (size_t column = 0; column < cells.size(); ++column) {
      if (width[column] == 0) continue;
      const std::string shown = cells[column].shorten(cells[column].text, width[column]);
      const size_t padding = width[column] - display_width(shown);
      const bool right = columns_[column].align == Align::right;
      if (right) spaces += padding;
      if (!shown.empty()) {
        text.append(spaces, ' ').append(terminal.paint(cells[column].colour, shown));
        spaces = 0;
      }
      spaces += column_gap + (right ? 0 : padding);
    }
    text += '\n';
  };

  std::vector<Cell> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.emplace_back(printable(column.heading), Colour::bold);
  if (!rows_.empty() && std::ranges::any_of(headings, [](const Cell& cell) { return !cell.text.empty(); })) {
    add_line(headings);
  }
  for (const auto& row : rows_) add_line(row);
  return text;
}

}  // namespace whittle
