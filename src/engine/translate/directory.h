#pragma once

// Finds the translation of a program address. Readers take no lock, and the runtime's assembly is one of them:
// entries are published with one store and never move or go away. Neighbouring addresses share a chain or sit in
// neighbouring ones, so translating a function touches few cache lines and pages.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "engine/translate/slots.h"
#include "x86/assembler.h"
#include "x86/shape.h"

namespace whittle::engine {

/// An address in the measured program.
using Address = uint64_t;
using x86::CacheAddress;

struct Entry {
  enum class Kind : uint8_t {
    return_landing = ENTRY_KIND_RETURN,
    jump_landing = ENTRY_KIND_JUMP,
    call_landing = ENTRY_KIND_CALL,
    call_entry,  ///< Where a direct call goes.
    block,
    watched_block,  ///< Known to the runtime alone, which wants to see every arrival.
  };
  static constexpr size_t landing_kinds = 3;

  Address address = 0;
  uint32_t next = 0;  ///< A byte offset in the pool; 0 ends the chain.
  CacheAddress code = CacheAddress::none;
  /// A block's number in the space. For a return landing, the code of the call before it, if that may be shared.
  uint32_t detail = 0;
  int16_t potential = 0;
  Kind kind = Kind::block;
  bool open : 1 = false;  ///< Anyone may jump here, without the flow graph's knowledge.
  x86::FlagSet live_flags : 2 = x86::all_flags;
  uint8_t call_length : 4 = 0;

  [[nodiscard]] bool is_landing() const { return static_cast<size_t>(kind) < landing_kinds; }
};
static_assert(offsetof(Entry, address) == ENTRY_ADDRESS && offsetof(Entry, next) == ENTRY_NEXT &&
              offsetof(Entry, code) == ENTRY_CODE && offsetof(Entry, kind) == ENTRY_KIND && sizeof(Entry) == 24);

class Directory {
 public:
  Directory() = default;
  /// `chains` is DIRECTORY_CHAINS zeroed words.
  Directory(uint32_t* chains, Entry* pool) : chains_(chains), pool_(pool) {}

  [[nodiscard]] const Entry* find(Address address, Entry::Kind kind) const {
    for (uint32_t offset = load(chain(address)); offset != 0; offset = load(at(offset).next)) {
      const Entry& entry = at(offset);
      if (entry.address == address && entry.kind == kind) return &entry;
    }
    return nullptr;
  }

  /// Hides any earlier entry of the same address and kind.
  void add(const Entry& entry) {
    used_bytes_ += sizeof(Entry);
    at(used_bytes_) = entry;
    at(used_bytes_).next = chain(entry.address);
    store(chain(entry.address), used_bytes_);
  }

  /// Removes the entries in [begin, end) for which `doomed` holds, then shows each to `removed`.
  template <typename Predicate, typename Visitor>
  void remove(Address begin, Address end, Predicate doomed, Visitor removed) {
    const Address first = begin >> DIRECTORY_SHIFT;
    const Address last = (end - 1) >> DIRECTORY_SHIFT;
    for (Address line = first; line <= last && line - first < DIRECTORY_CHAINS; ++line) {
      uint32_t* link = &chain(line << DIRECTORY_SHIFT);
      while (*link != 0) {
        Entry& entry = at(*link);
        if (entry.address < begin || entry.address >= end || !doomed(entry)) {
          link = &entry.next;
          continue;
        }
        store(*link, entry.next);
        removed(entry);
      }
    }
  }

  [[nodiscard]] size_t used_bytes() const { return used_bytes_; }

 private:
  static uint32_t load(uint32_t& link) { return std::atomic_ref(link).load(std::memory_order_acquire); }
  static void store(uint32_t& link, uint32_t offset) { std::atomic_ref(link).store(offset, std::memory_order_release); }
  [[nodiscard]] uint32_t& chain(Address address) const {
    return chains_[(address >> DIRECTORY_SHIFT) % DIRECTORY_CHAINS];
  }
  [[nodiscard]] Entry& at(uint32_t offset) const {
    return *reinterpret_cast<Entry*>(reinterpret_cast<std::byte*>(pool_) + offset);
  }

  uint32_t* chains_ = nullptr;
  Entry* pool_ = nullptr;
  uint32_t used_bytes_ = 0;
};

}  // namespace whittle::engine
