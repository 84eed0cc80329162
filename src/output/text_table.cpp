#include "output/text_table.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "output/distinct_names.h"

namespace whittle {
namespace {

constexpr size_t column_gap = 2;
constexpr size_t narrowest_column = 16;
constexpr size_t comfortable_column = 20;
constexpr size_t widest_padding = 80;

bool holds_function(const Cell& cell) {
  const auto* shorten = cell.shorten.target<decltype(&shortened_function)>();
  return shorten != nullptr && *shorten == shortened_function;
}

}  // namespace

void TextTable::add_row(std::vector<Cell> cells) {
  cells.resize(columns_.size(), "");
  for (Cell& cell : cells) cell.text = printable(cell.text);
  rows_.push_back(std::move(cells));
}

/// The text of each cell of a column, shortened to `width`.
TextTable::Texts TextTable::fitted(size_t column, size_t width) const {
  Texts texts(rows_.size());
  std::vector<ShortenedName> functions;
  for (size_t row = 0; row < rows_.size(); ++row) {
    const Cell& cell = rows_[row][column];
    texts[row] = cell.shorten(cell.text, width);
    if (holds_function(cell)) functions.push_back({cell.text, &texts[row]});
  }
  keep_distinct(functions, width);
  return texts;
}

std::vector<size_t> TextTable::widths(const std::vector<Texts>& texts, size_t available) const {
  std::vector<size_t> result(columns_.size());
  size_t total = 0;
  for (size_t column = 0; column < columns_.size(); ++column) {
    size_t& width = result[column];
    for (const std::string& text : texts[column]) {
      const size_t needed = display_width(text);
      width = std::max(width, available == SIZE_MAX && needed > widest_padding ? 1 : needed);
    }
    if (width == 0) continue;
    width = std::max(width, display_width(printable(columns_[column].heading)));
    total += width + (total == 0 ? 0 : column_gap);
  }
  size_t least = total;
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].shrinks) least -= result[column] - std::min(result[column], comfortable_column);
  }
  const auto rank = [&](size_t column) { return result[column] == 0 ? 0 : columns_[column].expendable; };
  while (least > available) {
    const size_t column = std::ranges::max(std::views::iota(size_t{0}, columns_.size()), {}, rank);
    if (rank(column) == 0) break;
    const size_t gained = std::exchange(result[column], 0) + column_gap;
    least -= gained;
    total -= gained;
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
  std::vector<Texts> texts(columns_.size());
  for (size_t column = 0; column < columns_.size(); ++column) texts[column] = fitted(column, columns_[column].widest);
  const size_t available = terminal.columns > indent ? terminal.columns - indent : SIZE_MAX;
  const std::vector<size_t> width = widths(texts, available);
  for (size_t column = 0; column < columns_.size() && available != SIZE_MAX; ++column) {
    const auto is_too_wide = [&](const std::string& text) { return display_width(text) > width[column]; };
    if (width[column] != 0 && std::ranges::any_of(texts[column], is_too_wide))
      texts[column] = fitted(column, width[column]);
  }

  std::string text;
  const auto add_line = [&](const auto& cell_of) {
    size_t spaces = indent;  // Spaces are written only when text follows, so that no line ends in them.
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (width[column] == 0) continue;
      const auto [shown, colour] = cell_of(column);
      const size_t padding = width[column] - std::min(width[column], display_width(shown));
      const bool right = columns_[column].align == Align::right;
      if (right) spaces += padding;
      if (!shown.empty()) {
        text.append(spaces, ' ').append(terminal.paint(colour, shown));
        spaces = 0;
      }
      spaces += column_gap + (right ? 0 : padding);
    }
    text += '\n';
  };
  if (!rows_.empty() && std::ranges::any_of(columns_, [](const Column& column) { return !column.heading.empty(); })) {
    add_line([&](size_t column) {
      return std::pair(shortened(printable(columns_[column].heading), width[column]), Colour::bold);
    });
  }
  for (size_t row = 0; row < rows_.size(); ++row) {
    add_line([&](size_t column) { return std::pair(std::string_view(texts[column][row]), rows_[row][column].colour); });
  }
  return text;
}

}  // namespace whittle
