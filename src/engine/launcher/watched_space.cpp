#include "engine/launcher/watched_space.h"

#include <ranges>

#include "engine/launcher/damage.h"

namespace whittle::launcher {

using protocol::no_number;

WatchedSpace::WatchedSpace(const SharedArena& arena, uint32_t number, RunTotals& totals)
    : arena_(arena),
      number_(number),
      totals_(totals),
      header_(arena.map(protocol::space_offset(number), sizeof(protocol::SpaceHeader))) {}

WatchedSpace::Status WatchedSpace::look() const {
  const protocol::SpaceHeader& shared = header();
  const uint32_t state = shared.state;
  require_intact(state <= State::finished, "the state of a process");
  // The space of a fork or an exec that failed is finished without ever having run.
  if (state == State::unborn || shared.pid == 0) return {.state = static_cast<State>(state)};

  // The log's length is read last, so that the log explains all the nodes and inputs.
  const Status status{.state = static_cast<State>(state),
                      .pid = shared.pid,
                      .parent = shared.parent,
                      .parent_log_bytes = shared.parent_log_bytes,
                      .call_nodes = std::min(shared.call_nodes.load(), protocol::max_call_nodes),
                      .heap_rows = std::min(shared.heap.rows.load(), protocol::max_heap_rows),
                      .input_count = shared.input_count,
                      .log_bytes = shared.log_bytes};
  require_intact(status.parent == no_number || status.parent < number_, "the parent of a process");
  require_intact(status.input_count <= shared.inputs.size(), "the number of varying inputs");
  return status;
}

void WatchedSpace::follow(const Status& status, WatchedSpace* parent) {
  if (status_.state != State::unborn) {
    require_intact(status.state != State::unborn && status.pid == status_.pid && status.parent == status_.parent &&
                       status.log_bytes >= status_.log_bytes,
                   "the header of a process");
  } else if (parent != nullptr) {
    parent_ = parent;
    log_.continue_from(parent->log_, status.parent_log_bytes);
  }
  status_ = status;
}

void WatchedSpace::read_log() {
  log_.read_to(status_.log_bytes);
  ended_generations_ = log_.generations().size() - 1;
}

Count WatchedSpace::instructions() {
  read_log();
  return phases_.instructions();
}

CodeCounts& WatchedSpace::counts_of(const Generation& generation) {
  return counts_.try_emplace(&generation, generation, &totals_.shelves).first->second;
}

/// The banks of a generation that `is_over` are freed.
void WatchedSpace::harvest_generation(const Generation& generation, bool is_over) {
  if (&generation != &log_.generations().back()) totals_.sites.merge_at_once();
  CodeCounts& counts = counts_of(generation);
  phases_.harvest(generation, counts);
  counts.spread_over(totals_.sites, totals_.stored_counts);
  totals_.shelves.charge_for(generation.fragments());
  if (generation.parent() != nullptr) counts.pass_to(parent_->counts_of(*generation.parent()));
  counts_.erase(&generation);
  if (!is_over) return;
  for (const uint32_t bank : generation.leases_by_bank() | std::views::keys) {
    arena_.discard(protocol::bank_offset(bank), protocol::bank_bytes);
  }
}

void WatchedSpace::harvest_ended_generations(const absl::flat_hash_set<const Generation*>& needed) {
  auto next = log_.generations().begin();
  for (size_t left = std::exchange(ended_generations_, 0); left > 0; --left) {
    const Generation& generation = *next++;
    if (needed.contains(&generation)) continue;
    harvest_generation(generation, true);
    log_.forget(generation);
  }
}

void WatchedSpace::harvest_inputs() {
  for (const protocol::InputNote input : std::span(header().inputs).first(status_.input_count)) {
    require_intact(input.kind <= InputKind::processes, "the kind of a varying input");
    ObjectAddress asker;
    if (input.object != no_number) asker = {log_.object(input.object), input.after - 1};
    totals_.inputs[{input.kind, copy_of_text(input.what), asker}] += input.times;
  }
}

uint32_t WatchedSpace::place(uint32_t number) {
  const auto [known, is_new] = places_.try_emplace(number);
  if (is_new) known->second = totals_.places.number_of(number == 0 ? ObjectAddress() : log_.place(number));
  return known->second;
}

void WatchedSpace::harvest_heap() {
  constexpr Count most = Count{1} << 58;
  const protocol::HeapHeader& shared = header().heap;
  const Count peak = shared.peak;
  require_intact(peak >= 0 && peak < most, "the heap's peak");
  std::vector<HeapUse> uses;
  for (uint32_t number = 0; number < status_.heap_rows; ++number) {
    protocol::HeapRow row{};
    arena_.read(protocol::space_offset(number_) + protocol::heap_rows_offset + (number * sizeof row),
                std::as_writable_bytes(std::span(&row, 1)));
    require_intact(row.action <= HeapAction::write && row.path.front() != 0, "a use of the heap");
    HeapCounts::for_each([](Count count) { require_intact(count >= 0 && count < most, "a count of the heap"); },
                         row.counts);
    if (row.peak_number != shared.peak_number) {
      row.counts.blocks_at_peak = row.counts.blocks_left;
      row.counts.bytes_at_peak = row.counts.bytes_left;
    }
    HeapUse& use = uses.emplace_back(HeapUse{.action = row.action, .counts = row.counts});
    for (const uint32_t each : std::span(row.path.begin(), std::ranges::find(row.path, 0)))
      use.path.push_back(place(each));
  }
  totals_.heap.add_space(number_, peak, uses);
}

void WatchedSpace::harvest_calls() {
  const size_t node_words = protocol::call_node_bytes(totals_.settings) / sizeof(int64_t);
  const uint64_t start = protocol::space_offset(number_) + protocol::call_nodes_offset;
  std::vector<Index> merged;
  uint32_t roots = 0;

  const auto add_to = [&](CallPaths& paths, const protocol::CallNode& node, Index parent,
                          std::span<const int64_t> costs) {
    const bool is_root = parent == no_index;
    const uint32_t call_site = place(is_root ? 0 : node.call_site);
    if (!is_root && node.function == protocol::CallNode::other_calls) {
      paths.add(OtherCalls{parent, call_site, node.calls}, costs);
      return parent;
    }
    if (!is_root && node.function == protocol::CallNode::inner_runs) {
      paths.add_inner_runs(OtherCalls{parent, call_site}, costs);
      return parent;
    }
    const CallNode path{
        .parent = parent, .function = place(is_root ? 0 : node.function), .calls = node.calls, .call_site = call_site};
    return paths.add(path, costs);
  };
  const auto add_node = [&](std::span<const int64_t> words) {
    protocol::CallNode node{};
    std::memcpy(&node, words.data(), sizeof node);
    // A thread that was killed may have taken a node, and left it as zeros.
    const bool is_root = node.parent == no_number || node.function == 0;
    // With stretches, every thread that ever ran has a root.
    roots += is_root && !totals_.stretches ? 1 : 0;
    require_intact(is_root ? roots <= 2 * protocol::max_banks : node.parent < merged.size(), "a call path");
    const std::span<const int64_t> costs = words.subspan(sizeof node / sizeof(int64_t));
    merged.push_back(add_to(totals_.calls, node, is_root ? no_index : merged[node.parent], costs));
  };

  // A piece at a time, so that the nodes are not in memory twice.
  constexpr size_t at_once = 1U << 12;
  std::vector<int64_t> piece;
  std::vector<int64_t> all;
  while (merged.size() < status_.call_nodes) {
    piece.resize(std::min(at_once, status_.call_nodes - merged.size()) * node_words);
    const uint64_t offset = start + (merged.size() * node_words * sizeof(int64_t));
    arena_.read(offset, std::as_writable_bytes(std::span(piece)));
    if (status_.state == State::finished) arena_.discard(offset, std::span(piece).size_bytes());
    for (size_t word = 0; word < piece.size(); word += node_words) add_node(std::span(piece).subspan(word, node_words));
    if (totals_.stretches) all.insert(all.end(), piece.begin(), piece.end());
  }
  if (totals_.stretches) totals_.stretches->divide_calls(number_, std::move(all), add_to);
}

void WatchedSpace::harvest() {
  read_log();
  phases_.end_all();
  for (const Generation& generation : log_.generations()) {
    harvest_generation(generation, status_.state == State::finished);
  }
  harvest_inputs();
  harvest_calls();
  if (totals_.settings.heap) harvest_heap();
  for (const Index object : log_.objects()) totals_.read_perf_map(object, status_.pid, log_.visible_pid());
  if (status_.state == State::finished) arena_.discard(protocol::space_offset(number_), protocol::space_bytes);
}

}  // namespace whittle::launcher
