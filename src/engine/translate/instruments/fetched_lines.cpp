#include "engine/translate/instruments/fetched_lines.h"

#include <utility>

namespace whittle::engine {

void FetchedLines::fetch(Address line, const models::CellTable& cells) {
  size_t kept = 0;
  for (const Address each : lines().subspan(count_ == lines_.size() && !has(line) ? 1 : 0)) {
    if (cells.set_of(each) != cells.set_of(line)) lines_[kept++] = each;
  }
  lines_[kept] = line;
  count_ = kept + 1;
}

bool FetchedLines::keep_those_in(const FetchedLines& other) {
  size_t kept = 0;
  for (const Address each : lines()) {
    if (other.has(each)) lines_[kept++] = each;
  }
  return std::exchange(count_, kept) != kept;
}

namespace {

/// A block has no value until some way to it has been followed. From then on it can only lose lines.
using LinesByBlock = std::vector<std::optional<FetchedLines>>;

/// Returns true if the block that the edge leads to has a new value.
bool follow(const Fragment& fragment, const Edge& edge, const FetchedLines& lines, LinesByBlock& at_start) {
  std::optional<FetchedLines>& known = at_start[edge.block];
  const bool has_changed = !known || known->keep_those_in(lines);
  if (!known) known = lines;
  // A block that must test its first line anyway is worth more as a place where other fragments can join this one.
  const Block& to = fragment.blocks[edge.block];
  if (to.count != 0 && !known->has(fragment.options.code_cells.line_of(fragment.base + to.offset))) known.emplace();
  return has_changed;
}

/// Follows the edges of every block that has a value. Returns true if that must be done again.
bool follow_all(const Fragment& fragment, LinesByBlock& at_start) {
  const models::CellTable& cells = fragment.options.code_cells;
  bool must_repeat = false;
  for (size_t index = 0; index < fragment.blocks.size(); ++index) {
    if (!at_start[index]) continue;
    const Block& block = fragment.blocks[index];
    FetchedLines lines = at_start[index].value_or(FetchedLines{});
    FetchedLines last_line;
    if (block.count != 0) {
      const Address end = fragment.end(fragment.last(block));
      for (Address line = cells.line_of(fragment.base + block.offset); line < end; line += cells.line_bytes)
        lines.fetch(line, cells);
      last_line.fetch(cells.line_of(end - 1), cells);
    }
    const auto pass_on = [&](const Edge& edge, const FetchedLines& known) {
      if (edge.kind == Edge::Kind::local) must_repeat |= follow(fragment, edge, known, at_start) && edge.block <= index;
    };
    for (const Edge* edge : {&block.taken, &block.fall})
      pass_on(*edge, may_be_interrupted(fragment, block, *edge) ? last_line : lines);
    pass_on(block.after_call, {});
  }
  return must_repeat;
}

}  // namespace

void find_fetched_lines(Fragment& fragment, LinesByBlock& at_start) {
  std::vector<Block>& blocks = fragment.blocks;
  at_start.assign(blocks.size(), std::nullopt);
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (blocks[index].open || !fragment.options.uses(Optimisation::sure_hits)) at_start[index].emplace();
  }
  for (auto unreached = at_start.begin(); unreached != at_start.end();) {
    while (follow_all(fragment, at_start)) {
    }
    // Only another fragment can lead to such a block.
    unreached = std::ranges::find_if(at_start, [](const auto& lines) { return !lines; });
    if (unreached != at_start.end()) unreached->emplace();
  }
  for (size_t index = 0; index < blocks.size(); ++index)
    blocks[index].line_fetched = !at_start[index].value_or(FetchedLines{}).empty();
}

}  // namespace whittle::engine
