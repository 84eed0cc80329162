#include "engine/runtime/arena/place_table.h"

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {

PlaceTable::PlaceTable(LogWriter& log) : log_(log) {
  if (settings().calls || settings().heap) objects_ = reserve_array<uint32_t>(protocol::max_places);
}

uint32_t PlaceTable::number_for(uint32_t object, LoadBias bias, Address address) {
  const auto [known, is_new] = numbers_.try_emplace({object, bias.in_file(address)}, numbers_.size() + 1);
  if (known->second == protocol::max_places) {
    refuse("the program has over 16 million functions and call sites; measure less of it, or without --calls");
  }
  if (is_new) {
    log_.append(protocol::PlaceRecord{.address = bias.in_file(address), .object = object});
    objects_[known->second] = object;
    addresses_.emplace_back();
  }
  addresses_[known->second] = address;
  return known->second;
}

}  // namespace whittle::engine
