#pragma once

// Finds the translation of a program address. Readers take no lock, and the runtime's assembly is one of them: an entry
// point is published with one store, and its memory stays until the whole cache is cleared. Neighbouring addresses
// share a chain or sit in neighbouring ones, so translating a function touches few cache lines and pages.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/address.h"
#include "engine/translate/slots.h"
#include "x86/cache_address.h"
#include "x86/shape.h"

namespace whittle::engine {

using x86::CacheAddress;

/// A place in the cache at which the program's code for `address` can be entered.
struct EntryPoint {
  enum class Kind : uint8_t {
    return_landing = ENTRY_KIND_RETURN,
    jump_landing = ENTRY_KIND_JUMP,
    call_landing = ENTRY_KIND_CALL,
    call_entry,     ///< Where a direct call goes.
    block,          ///< Where a direct jump goes.
    watched_block,  ///< A block that only the runtime knows of, because it wants to see every arrival.
  };
  static constexpr size_t landing_kinds = 3;

  Address address{};
  uint32_t next = 0;  ///< A byte offset in the pool; 0 ends the chain.
  CacheAddress code = CacheAddress::none;
  union {
    uint32_t block = 0;      ///< Of a block: its number in the address space.
    CacheAddress call_code;  ///< Of a return landing: the call before it, or none where it stands alone.
  };
  union {
    int16_t potential = 0;    ///< Of a block, in instructions.
    uint16_t match_jump_end;  ///< Of a landing: how far from `code` the jump ends that is taken for the right target.
  };
  Kind kind = Kind::block;
  bool open : 1 = false;  ///< Anyone may jump here, without the flow graph's knowledge.
  x86::FlagSet live_flags : 2 = x86::all_flags;
  /// Of a return landing whose call other fragments may share: that call's length.
  uint8_t call_length : 4 = 0;
  /// Of a block or a call's entry: a jump can replace its first bytes, since nothing leads into the middle of those.
  bool is_patchable : 1 = false;

  [[nodiscard]] bool is_landing() const { return static_cast<size_t>(kind) < landing_kinds; }
  [[nodiscard]] bool is_block() const { return kind == Kind::block || kind == Kind::watched_block; }
  /// A return goes to a jump landing where it cannot be paired with its call.
  [[nodiscard]] bool may_take_returns() const { return kind == Kind::return_landing || kind == Kind::jump_landing; }
};
static_assert(offsetof(EntryPoint, address) == ENTRY_ADDRESS && offsetof(EntryPoint, next) == ENTRY_NEXT &&
              offsetof(EntryPoint, code) == ENTRY_CODE && offsetof(EntryPoint, kind) == ENTRY_KIND &&
              sizeof(EntryPoint) == 24);

class CodeIndex {
 public:
  CodeIndex() = default;
  /// `chains` is INDEX_CHAINS zeroed words.
  CodeIndex(uint32_t* chains, EntryPoint* pool) : chains_(chains), pool_(pool) {}

  [[nodiscard]] const EntryPoint* find(Address address, EntryPoint::Kind kind) const {
    for (uint32_t offset = load(chain(address)); offset != 0; offset = load(at(offset).next)) {
      const EntryPoint& entry = at(offset);
      if (entry.address == address && entry.kind == kind) return &entry;
    }
    return nullptr;
  }

  /// The translation of `address` that anyone may jump to, or null.
  [[nodiscard]] const EntryPoint* open_block(Address address, EntryPoint::Kind kind = EntryPoint::Kind::block) const {
    const EntryPoint* block = find(address, kind);
    return block != nullptr && block->open ? block : nullptr;
  }

  /// Hides any earlier entry point of the same address and kind.
  void add(const EntryPoint& entry) {
    used_bytes_ += sizeof(EntryPoint);
    at(used_bytes_) = entry;
    at(used_bytes_).next = chain(entry.address);
    store(chain(entry.address), used_bytes_);
  }

  /// Removes the entry points in [begin, end) for which `is_doomed` holds, then shows each to `on_removed`.
  template <typename Predicate, typename Visitor>
  void remove(Address begin, Address end, Predicate is_doomed, Visitor on_removed) {
    const uint64_t first = value(begin) >> INDEX_SHIFT;
    const uint64_t last = value(end - 1) >> INDEX_SHIFT;
    for (uint64_t number = first; number <= last && number - first < INDEX_CHAINS; ++number) {
      uint32_t* link = &chain(Address{number << INDEX_SHIFT});
      while (*link != 0) {
        EntryPoint& entry = at(*link);
        if (entry.address < begin || entry.address >= end || !is_doomed(entry)) {
          link = &entry.next;
          continue;
        }
        store(*link, entry.next);
        on_removed(entry);
      }
    }
  }

  [[nodiscard]] size_t used_bytes() const { return used_bytes_; }
  /// All that were ever added, the oldest first.
  [[nodiscard]] std::span<const EntryPoint> entries() const { return {pool_ + 1, used_bytes_ / sizeof(EntryPoint)}; }

 private:
  static uint32_t load(uint32_t& link) { return std::atomic_ref(link).load(std::memory_order_acquire); }
  static void store(uint32_t& link, uint32_t offset) { std::atomic_ref(link).store(offset, std::memory_order_release); }
  /// They run backwards, so that those of a program's lowest addresses share a huge page with the first hot code.
  [[nodiscard]] uint32_t& chain(Address address) const {
    return chains_[~(value(address) >> INDEX_SHIFT) % INDEX_CHAINS];
  }
  [[nodiscard]] EntryPoint& at(uint32_t offset) const {
    return *reinterpret_cast<EntryPoint*>(reinterpret_cast<std::byte*>(pool_) + offset);
  }

  uint32_t* chains_ = nullptr;
  EntryPoint* pool_ = nullptr;
  uint32_t used_bytes_ = 0;
};

}  // namespace whittle::engine
