#include "engine/launcher/generation.h"

#include <algorithm>

#include "engine/launcher/damage.h"

namespace whittle::launcher {

namespace {

/// The last of `elements` whose `start` is at most `number`, or null.
template <typename Elements, typename Start>
const auto* last_from(const Elements& elements, uint32_t number, Start start) {
  const auto after = std::ranges::upper_bound(elements, number, {}, start);
  return after == elements.begin() ? nullptr : &*std::prev(after);
}

}  // namespace

ObjectAddress Generation::Fragment::address_of(uint32_t offset) const {
  if (parts.empty()) return {object, record.base + offset};
  size_t part = parts.size() - 1;
  while (part != 0 && parts[part].begin > offset) --part;
  return {objects_of_parts[part], parts[part].base + offset};
}

Generation::Fragment Generation::TakenPiece::fragment(const engine::StoredFragment& stored) const {
  Fragment fragment{piece->record_of(stored), object, first_block};
  fragment.record.base += value(mapping);
  fragment.record.first_block += first_block;
  fragment.record.first_counter += first_counter;
  return fragment;
}

void Generation::continue_from(const Generation& parent, Sizes inherited) {
  parent_ = &parent;
  inherited_ = inherited;
}

void Generation::add_meanings(std::span<const protocol::CounterMeaning> meanings) {
  meanings_.insert(meanings_.end(), meanings.begin(), meanings.end());
  require_intact(sizes().counters <= protocol::max_counters, "the number of counters");
}

void Generation::add(Fragment fragment, std::vector<Index> objects_of_parts, const LogCopy& copy) {
  require_intact(fragment.record.first_block == sizes().blocks && fragment.record.first_counter == sizes().counters,
                 "the numbers of a fragment");
  if (copies_.empty() || copies_.back() != copy) copies_.push_back(copy);
  if (!objects_of_parts.empty())
    fragment.objects_of_parts = objects_of_parts_.emplace_back(std::move(objects_of_parts));
  fragments_.push_back(fragment);
  add_meanings(fragment.meanings);
  blocks_ += fragment.record.blocks;
  has_own_lessons_ |= fragment.record.shelf != protocol::no_number;
}

void Generation::add(const TakenPiece& taken) {
  require_intact(taken.first_block == sizes().blocks && taken.first_counter == sizes().counters,
                 "the numbers of stored code");
  pieces_.push_back(taken);
  add_meanings(taken.piece->meanings());
  blocks_ += taken.piece->blocks();
}

void Generation::add(const protocol::EarlyExitRecord& early_exit) {
  require_intact(early_exit.counter == sizes().counters && early_exit.block < sizes().blocks,
                 "the numbers of an early exit");
  early_exits_.push_back(early_exit);
  add_meanings(std::array{protocol::CounterMeaning::of(early_exit.weight)});
}

void Generation::add(Lease lease) {
  std::vector<Lease>& leases = leases_by_bank_[lease.bank];
  require_intact(leases.empty() || leases.front().phase == lease.phase, "the phase of a lease");
  require_intact(leases.empty() || leases.front().region == lease.region, "the region of a lease");
  leases.push_back(std::move(lease));
}

Generation::Sizes Generation::sizes() const {
  return {.counters = static_cast<uint32_t>(inherited_.counters + meanings_.size()),
          .blocks = inherited_.blocks + blocks_};
}

const Generation& Generation::origin_of(uint32_t Sizes::* kind, uint32_t number) const {
  require_intact(number < sizes().*kind, "a number that the log has not given out");
  const Generation* origin = this;
  while (origin->parent_ != nullptr && number < origin->inherited_.*kind) origin = origin->parent_;
  return *origin;
}

bool Generation::has_lessons() const {
  const Generation* each = this;
  while (each != nullptr && !each->has_own_lessons_) each = each->parent_;
  return each != nullptr;
}

Generation::Fragment Generation::fragment_with_block(uint32_t block) const {
  const Generation& origin = origin_of(&Sizes::blocks, block);
  const TakenPiece* taken = last_from(origin.pieces_, block, &TakenPiece::first_block);
  if (taken != nullptr && block - taken->first_block < taken->piece->blocks()) {
    return taken->fragment(
        *last_from(taken->piece->fragments(), block - taken->first_block, &engine::StoredFragment::first_block));
  }
  return *last_from(origin.fragments_, block, [](const Fragment& fragment) { return fragment.record.first_block; });
}

const Generation::TakenPiece* Generation::piece_with_counter(uint32_t counter) const {
  const TakenPiece* taken =
      last_from(origin_of(&Sizes::counters, counter).pieces_, counter, &TakenPiece::first_counter);
  return taken != nullptr && counter - taken->first_counter < taken->piece->meanings().size() ? taken : nullptr;
}

Generation::Fragment Generation::fragment_with_counter(uint32_t counter) const {
  if (const TakenPiece* taken = piece_with_counter(counter)) {
    return taken->fragment(
        *last_from(taken->piece->fragments(), counter - taken->first_counter, &engine::StoredFragment::first_counter));
  }
  const auto first_counter = [](const Fragment& fragment) { return fragment.record.first_counter; };
  return *last_from(origin_of(&Sizes::counters, counter).fragments_, counter, first_counter);
}

const protocol::EarlyExitRecord* Generation::early_exit_with_counter(uint32_t counter) const {
  const std::vector<protocol::EarlyExitRecord>& all = origin_of(&Sizes::counters, counter).early_exits_;
  const auto found = std::ranges::lower_bound(all, counter, {}, &protocol::EarlyExitRecord::counter);
  return found != all.end() && found->counter == counter ? &*found : nullptr;
}

void Generation::add_steps(protocol::Totals& totals, uint32_t counter, int64_t steps) const {
  if (counter < protocol::system_call_counters) totals[index("Sys"_event)] += steps;
  if (counter < protocol::fixed_counters) return;
  const Generation& origin =
      counter - inherited_.counters < meanings_.size() ? *this : origin_of(&Sizes::counters, counter);
  origin.meanings_[counter - origin.inherited_.counters].add_to(totals, steps);
}

}  // namespace whittle::launcher
