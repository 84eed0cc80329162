#pragma once

// The program's memory, as the runtime has laid it out. The runtime chooses every address, so they are the same on
// each run with no help from the kernel, and it knows which code may change.
//
//   0x1000'0000         the executable and its libraries, upwards: near the code cache, so one instruction reaches them
//   0x5000'0000         the runtime and its code cache
//   0x5500'0000'0000    the heap of `brk`, upwards
//   0x5550'0000'0000    other mappings, downwards
//   0x5554'0000'0000    the stack, downwards; the arguments and environment above it
//
// The three sanitizers all leave these ranges to the program.

#include <ctime>
#include <map>
#include <string>
#include <vector>

#include "engine/runtime/memory/range_set.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

namespace layout {
constexpr Address near_begin = 0x1000'0000;
constexpr Address vdso = RUNTIME_BEGIN - 0x1'0000;
constexpr Address heap = 0x5500'0000'0000;
constexpr Address far_end = 0x5550'0000'0000;
constexpr Address stack_limit = 0x5551'0000'0000;
constexpr Address stack_top = 0x5554'0000'0000;
constexpr Address user_end = 0x7fff'ffff'f000;
}  // namespace layout

constexpr bool is_in_vdso(Address address) { return address - layout::vdso < 4096; }

/// An executable segment of an ELF file, or all the code that has no file.
struct Image {
  uint32_t object = 0;
  Address bias = 0;  ///< What was added to the file's addresses.
  std::string path;
  uint64_t inode = 0;
  timespec modified{};
  bool is_loader = false;
  bool hooks_known = false;
  std::vector<Hook> hooks;
};

struct Mapping {
  Address begin = 0;
  Address end = 0;
  int protection = 0;
  Image* image = nullptr;  ///< Only for a private mapping of an ELF file's code.
  bool translated = false;

  [[nodiscard]] bool is_executable() const;
  [[nodiscard]] bool is_stable() const;
};

/// Needs the space lock. Drops the translations of whatever it changes.
class AddressSpace {
 public:
  Mapping* find(Address address);
  const Image* image_at(Address address);
  [[nodiscard]] bool is_free(Address begin, Address end) const;
  /// The mapped parts of a range.
  [[nodiscard]] std::vector<Mapping> within(Address begin, Address end) const;

  /// A free place, or 0.
  [[nodiscard]] Address place_near(uint64_t size, uint64_t alignment) const;
  [[nodiscard]] Address place_far(uint64_t size, uint64_t alignment) const;

  void add(const Mapping& mapping);
  void remove(Address begin, Address end);
  void protect(Address begin, Address end, int protection);
  /// The contents went back to the file's.
  void discard(Address begin, Address end);
  /// From now on, all code is compared with its translation.
  void distrust_code();
  [[nodiscard]] bool distrusts_code() const { return distrusts_code_; }
  void forget_all_code();
  /// Tells the launcher if a file whose code is trusted has been written to since it was mapped.
  void check_files() const;

 private:
  using Mappings = std::map<Address, Mapping>;
  Mappings::iterator split(Address address);
  void merge_around(Address begin, Address end);

  Mappings mappings_;
  bool distrusts_code_ = false;
  RangeSet taken_;  ///< Their union, so that a search for a place steps from gap to gap.
};

inline AddressSpace address_space;

/// Logs the object, the first time that its path is seen.
Image& add_image(const std::string& path, ObjectKind kind, Address bias);

}  // namespace whittle::engine
