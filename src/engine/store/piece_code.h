#pragma once

// The code of a piece, while it is written. It is emitted for one placement, and the assembler lists each field that
// depends on that. `remove_addresses` then takes the placement out of those fields, and leaves a relocation for each.

#include <string_view>
#include <vector>

#include "base/zeroed_memory.h"
#include "engine/translate/stored_code.h"
#include "x86/assembler.h"

namespace whittle::engine {

class PieceCode {
 public:
  /// The hot code or the cold.
  struct Stream {
    explicit Stream(CacheAddress start) : start(start) {}

    x86::Assembler assembler() {
      x86::Assembler result(memory.as<uint8_t>(), start);
      result.list_moving_fields(fields);
      return result;
    }
    [[nodiscard]] bool has(CacheAddress address) const { return value(address) - value(start) < Relocation::reach; }
    [[nodiscard]] uint8_t* at(CacheAddress address) const { return memory.as<uint8_t>() + (address - start); }
    [[nodiscard]] std::string_view up_to(CacheAddress end) const {
      return {memory.as<char>(), static_cast<size_t>(end - start)};
    }

    const CacheAddress start;
    ZeroedMemory memory{Relocation::reach};
    std::vector<x86::MovingField> fields;
    std::vector<Relocation> relocations;
  };

  explicit PieceCode(const Placement& placement)
      : hot(placement.hot_code), cold(placement.cold_code), placement_(placement) {}

  /// Returns the number that stands for a place in the code, until a runtime puts its own there.
  uint32_t add_place(uint32_t offset_in_mapping);
  /// Comes after all code has been emitted.
  void remove_addresses();

  Stream hot;
  Stream cold;
  std::vector<PlaceField> place_fields;

 private:
  [[nodiscard]] Anchor anchor_of(CacheAddress address) const;
  [[nodiscard]] uint32_t kind_of(const Stream& stream, x86::MovingField field) const;
  void remove_addresses(Stream& stream);

  const Placement placement_;
  std::vector<uint32_t> places_;  ///< The offset of each in the mapping, by its number.
};

}  // namespace whittle::engine
