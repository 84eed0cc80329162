// The part of CodeCache that adds counters which no translation foresaw: for a thread that leaves its block early, and
// for what the runtime counts by itself. The log describes each, so that the launcher can place its count.

#include "engine/runtime/cache/code_cache.h"
#include "engine/runtime/cache/second_tier.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/translate/translator.h"

namespace whittle::engine {

/// For a stretch of the cache that holds the program's own instructions.
Work CodeCache::work_between(CacheAddress begin, CacheAddress end) {
  const Decoding decoding(*this);
  Work work;
  while (begin < end) {
    const x86::Shape& shape = *translator_.decoder().decode({memory_of(begin), x86::longest_instruction});
    work += work_of(options_, shape);
    begin = begin + shape.length;
  }
  return work;
}

uint32_t CodeCache::early_exit_counter(CacheAddress code, const Mark& mark, uint32_t offset) {
  const auto [known, is_new] = early_exit_counters_.try_emplace(code);
  if (!is_new) return known->second;
  const Work weight = mark.potential + (offset == mark.offset ? Work{} : work_between(mark.code, code));
  return known->second = add_early_exit({.block = published_.fragments.fragment_at(code).first_block + mark.block,
                                         .weight = weight,
                                         .offset = offset,
                                         .block_counted = mark.has(Mark::block_counted)});
}

uint32_t CodeCache::add_early_exit(protocol::EarlyExitRecord record) {
  const auto meaning = CounterMeaning::of(record.weight);
  record.counter = counters_.add({&meaning, 1});
  log_.append(record);
  second_tier_->early_exits.push_back(record);
  return record.counter;
}

uint32_t CodeCache::add_probe(Address address, std::initializer_list<Event> events) {
  const Image& image = image_at(address);
  std::vector<CounterMeaning> meanings;
  for (const Event event : events) meanings.push_back({1, event});
  const uint32_t first = counters_.add(meanings);
  const protocol::BlockRecord no_code{
      .flags = protocol::BlockRecord::open, .taken = protocol::no_edge, .fall = protocol::no_edge};
  log_.append(protocol::FragmentRecord{.base = image.bias.in_file(address),
                                       .object = image.object,
                                       .first_block = block_count_++,
                                       .first_counter = first,
                                       .counters = static_cast<uint32_t>(events.size()),
                                       .blocks = 1,
                                       .probes = 1},
              std::array{no_code}, meanings,
              std::array{protocol::Probe{.counters = static_cast<uint8_t>(events.size())}});
  return first;
}

uint32_t CodeCache::add_instruction_counter(Address address, uint8_t length) {
  using protocol::BlockRecord;
  const Image& image = image_at(address);
  std::vector<uint8_t> bytes(length);
  read_program_bytes(address, bytes.data(), length);
  const std::array meanings = {CounterMeaning::of({.instructions = 1})};
  const uint32_t counter = counters_.add(meanings);
  const BlockRecord block{.instructions = 1,
                          .size = length,
                          .flags = BlockRecord::open | BlockRecord::counts_block,
                          .taken = protocol::outside,
                          .fall = protocol::no_edge};
  log_.append(protocol::FragmentRecord{.base = image.bias.in_file(address),
                                       .object = image.object,
                                       .first_block = block_count_++,
                                       .first_counter = counter,
                                       .counters = 1,
                                       .blocks = 1,
                                       .instructions = 1},
              std::array{block}, meanings, std::array{length}, bytes);
  return counter;
}

}  // namespace whittle::engine
