#pragma once

// Under `--script-functions`, the generated code that the program has named in its perf map.
//
// A JIT frees code and puts another function in its place, so an address alone does not say whose a count is. Each name
// therefore has a *layer*, one above any that has covered its bytes before, and the layer is the top 16 bits of its
// code's file addresses:
//
//   7f0000001000 200 JS:*parse ...      runs at 7f0000001000, and is counted at     7f0000001000
//   7f0000001100 200 JS:*print ...      runs at 7f0000001100, and is counted at 00017f0000001100
//
// After a fork, parent and child may each put something new at one address, so the child's names get a new object.

#include <map>

#include "engine/runtime/memory/images.h"
#include "engine/runtime/memory/layout.h"

namespace whittle::protocol {
struct PerfMapLine;
}

namespace whittle::engine {

class NamedCode {
 public:
  NamedCode(LogWriter& log, Images& images) : log_(log), images_(images) {}

  /// Logs the name, which replaces older ones for its bytes. Their translations must be dropped.
  void add(const protocol::PerfMapLine& line);

  /// Its hook marks the function's start. Null where the code has no name.
  [[nodiscard]] const Image* image_at(Address address) const;
  /// The bytes around `address` that have the same name, or have none either.
  [[nodiscard]] AddressRange extent_at(Address address) const;

 private:
  /// What newer names have left of one.
  struct Piece {
    Address end;
    uint16_t layer;
    Shared<Image> image;
  };

  void split_at(Address address);
  uint32_t object_for_new_names();

  LogWriter& log_;
  Images& images_;
  std::map<Address, Piece> pieces_;
  uint32_t object_ = protocol::no_number;
  uint32_t space_of_object_ = log_.space_number();
};

/// A JVM names its code only when it exits, and its methods are often entered by a jump. So their first instructions
/// are all that shows a call.
bool looks_like_jvm_entry(Address address);

}  // namespace whittle::engine
