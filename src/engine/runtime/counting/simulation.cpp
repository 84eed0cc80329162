#include "engine/runtime/counting/simulation.h"

#include <algorithm>

#include "engine/models/call_cache.h"
#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/system/settings.h"
#include "engine/translate/flavour.h"

namespace whittle::engine {
namespace {

/// Small enough to stay in the processor's second-level cache.
constexpr size_t buffer_bytes = 384U << 10;
constexpr size_t guard_bytes = 2 * page_bytes;
/// A program with many threads uses few of them much.
constexpr unsigned threads_with_huge_pages = 16;

trace::Entry* new_buffer() {
  std::byte* const buffer = reserve_array<std::byte>(buffer_bytes + guard_bytes);
  kernel(SYS_mprotect, buffer + buffer_bytes, guard_bytes, PROT_NONE);
  return reinterpret_cast<trace::Entry*>(buffer);
}

std::span<std::byte> new_huge_page() {
  const Address page = align_up(address_of(reserve_memory(2 * huge_page_bytes)), huge_page_bytes);
  kernel(SYS_madvise, page, huge_page_bytes, MADV_HUGEPAGE);
  return {pointer_to<std::byte>(page), huge_page_bytes};
}

[[noreturn]] void refuse_for_call_paths() {
  refuse("the program has over 33 million call paths; measure less of it, or without --calls");
}

size_t lines_in(protocol::CacheGeometry cache) { return cache.size_bytes / cache.line_bytes; }

}  // namespace

Simulation::Simulation(const models::CallNodeStore& call_nodes, bool on_huge_page)
    : buffer_(new_buffer()),
      huge_page_(on_huge_page ? new_huge_page() : std::span<std::byte>()),
      call_nodes_(call_nodes),
      player_(settings(), *this, call_nodes),
      call_cache_(Flavour(settings()).caches_calls() ? new models::CallCache(*player_.call_tree(), *this) : nullptr) {}

bool Simulation::is_end_of_buffer(Address address) const {
  return address - (address_of(buffer_) + buffer_bytes) < guard_bytes;
}

// By now the child's nodes are mapped where the parent's were.
void Simulation::after_fork() {
  if (models::CallTree* calls = player_.call_tree()) calls->move_to(call_nodes_);
}

void* Simulation::take_pages(size_t bytes) {
  bytes = align_up(bytes);
  if (bytes > huge_page_.size()) return reserve_memory(bytes);
  std::byte* const pages = huge_page_.data();
  huge_page_ = huge_page_.subspan(bytes);
  return pages;
}

void Simulation::zero_pages(void* pages, size_t bytes) { kernel(SYS_madvise, pages, bytes, MADV_DONTNEED); }

Simulations::Simulations(LogWriter& log, const PlaceTable& places) : log_(log), places_(places) {
  if (settings().cache_sim && lines_in(settings().i1) + lines_in(settings().d1) > models::FirstLevel::most_lines) {
    refuse("--I1 and --D1 have over two million lines between them; choose smaller caches");
  }
  map_call_nodes();
}

void Simulations::after_fork(const Clone& /*clone*/) {
  idle_.clear();
  saved_call_costs_.clear();
  map_call_nodes();
}

void Simulations::map_call_nodes() {
  if (!settings().calls) return;
  const size_t node_bytes = protocol::call_node_bytes(settings());
  const uint64_t offset = protocol::space_offset(log_.space_number()) + protocol::call_nodes_offset;
  void* const bytes = map_arena(offset, protocol::max_call_nodes * node_bytes, call_nodes_.bytes);
  call_nodes_ = {static_cast<std::byte*>(bytes),  node_bytes,
                 &log_.space_header().call_nodes, protocol::max_call_nodes,
                 refuse_for_call_paths,           places_.objects()};
}

void Simulations::log_call_costs(uint32_t phase) {
  constexpr uint32_t rows_in_record = 1024;
  const size_t width = 1 + call_nodes_.events();
  std::vector<int64_t> gains;
  call_nodes_.save_costs(gains);
  std::ranges::transform(gains, saved_call_costs_, gains.begin(), std::minus());

  protocol::CallCostsRecord record{.phase = phase};
  std::vector<int64_t> rows;
  const auto flush = [&] {
    if (record.rows != 0) log_.append(record, rows);
    record.rows = 0;
    rows.clear();
  };
  for (size_t node = 0; node < gains.size() / width; ++node) {
    const std::span<const int64_t> gain = std::span(gains).subspan(node * width, width);
    if (std::ranges::all_of(gain, std::logical_not())) continue;
    rows.push_back(static_cast<int64_t>(node));
    rows.insert(rows.end(), gain.begin(), gain.end());
    if (++record.rows == rows_in_record) flush();
  }
  flush();
}

Simulation* Simulations::take() {
  if (!settings().cache_sim && !settings().branch_sim && !settings().calls) return nullptr;
  if (idle_.empty()) {
    ++created_;
    const bool on_huge_page = settings().cache_sim && created_ <= threads_with_huge_pages &&
                              settings().uses(protocol::Optimisation::huge_pages);
    return new Simulation(call_nodes_, on_huge_page);
  }
  Simulation* const simulation = idle_.back();
  idle_.pop_back();
  simulation->player().reset();
  return simulation;
}

void Simulations::give_back(Simulation* simulation) {
  if (simulation != nullptr) idle_.push_back(simulation);
}

}  // namespace whittle::engine
