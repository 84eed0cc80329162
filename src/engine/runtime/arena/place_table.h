#pragma once

#include <map>
#include <vector>

#include "engine/runtime/arena/log_writer.h"

namespace whittle::engine {

/// The numbers by which call paths name functions and call sites. A place keeps its number however often it is
/// translated.
class PlaceTable : public KeptByFork, public EndedByExec {
 public:
  explicit PlaceTable(LogWriter& log);

  uint32_t number_for(uint32_t object, LoadBias bias, Address address);
  /// Where the place was when its number was last asked for.
  [[nodiscard]] Address address_of(uint32_t place) const { return addresses_[place]; }
  /// By place. It never moves, and a place's object is there before its number is given out.
  [[nodiscard]] const uint32_t* objects() const { return objects_; }

 private:
  LogWriter& log_;
  std::map<std::pair<uint32_t, FileAddress>, uint32_t> numbers_;
  uint32_t* objects_ = nullptr;
  std::vector<Address> addresses_{Address::null};
};

}  // namespace whittle::engine
