#pragma once

// The runtime's picture of the program's memory. It says where there is room, and which code can be trusted not to
// change. It makes no system call; memory.h keeps it in step with the kernel.

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/runtime/memory/gap_tree.h"
#include "engine/runtime/memory/image.h"
#include "engine/runtime/memory/layout.h"
#include "engine/runtime/system/shared.h"

namespace whittle::engine {

/// Bytes, as RLIMIT_AS and RLIMIT_DATA count them.
struct MemoryUse {
  uint64_t mapped = 0;
  uint64_t data = 0;
};

struct Mapping {
  enum class Backing : uint8_t {
    anonymous,
    private_file,
    shared,
    stack,  ///< The room in which the first stack may grow. The kernel has mapped only the part that is in use.
  };

  Address begin{};
  Address end{};
  int protection = 0;
  Shared<Image> image;  ///< Only for a private mapping of an ELF file's code, or a copy that has taken its place.
  Backing backing = Backing::anonymous;
  bool translated = false;  ///< The code cache may have translations of it.
  bool distrusted = false;  ///< The program has a way to write to it, whatever its protection.

  /// It may take stored code. That ends once it is writable, since its bytes may then differ from its file's. It also
  /// ends once a change drops its translations, or a program that keeps making such changes would copy the whole piece
  /// each time.
  bool is_storable = false;
  std::optional<uint32_t> shelf;  ///< Once the store has been asked for its code.

  /// Where tasks take turns, these name each byte of shared memory in the same way in every process.
  uint64_t shared_memory = 0;
  Address shared_origin{};  ///< Where its first byte would lie.

  [[nodiscard]] bool is_executable() const { return (protection & PROT_EXEC) != 0; }
  [[nodiscard]] MemoryUse use() const {
    const uint64_t bytes = backing == Backing::stack ? 0 : end - begin;
    return {bytes, (protection & PROT_WRITE) != 0 && backing != Backing::shared ? bytes : 0};
  }
  /// Stable code changes only through a system call that the runtime sees.
  [[nodiscard]] bool is_stable() const { return image != nullptr && (protection & PROT_WRITE) == 0 && !distrusted; }
};

class AddressSpace {
 public:
  Mapping* find(Address address);
  [[nodiscard]] bool is_free(Address begin, Address end) const;
  /// The mapped parts of a range.
  [[nodiscard]] std::vector<Mapping> within(Address begin, Address end) const;
  [[nodiscard]] MemoryUse use() const { return use_; }

  /// Leaves so many bytes unused where the places for code begin, and where the far ones do.
  void shift_places(uint64_t near, uint64_t far);
  /// The lowest free place that is in reach of the code cache.
  [[nodiscard]] std::optional<Address> place_near(uint64_t size, uint64_t alignment) const;
  /// The same, or else any free place below 2 GB.
  [[nodiscard]] std::optional<Address> place_low(uint64_t size, uint64_t alignment) const;
  /// The same, were the code cache not there.
  std::optional<Address> place_low_without_cache(uint64_t size, uint64_t alignment);
  /// The highest free place below the stack.
  [[nodiscard]] std::optional<Address> place_far(uint64_t size, uint64_t alignment) const;

  /// The code cache is none of the program's mappings, but its place is not free.
  [[nodiscard]] AddressRange cache_place() const { return cache_place_; }
  /// A place for it that leaves `wanted` clear. Unless the usual one will do, it is half of the largest gap below 2 GB.
  [[nodiscard]] std::optional<AddressRange> choose_cache_place(AddressRange wanted) const;
  void set_cache_place(AddressRange place);

  void add(Mapping mapping);
  void remove(Address begin, Address end);
  void protect(Address begin, Address end, int protection);
  /// The range's contents have gone back to those of its file.
  void discard(Address begin, Address end);
  /// From now on no code is stable.
  void distrust_code();
  void drop_all_code();

  /// The file's code that used to lie at `address`, cut to fit the mapping that is there now. It is given only once.
  std::optional<Mapping> take_former_code(Address address);

  /// The mappings, as they were, whose translations the changes above have made wrong.
  std::vector<Mapping> take_dropped_code() { return std::exchange(dropped_, {}); }
  [[nodiscard]] bool has_dropped_code() const { return !dropped_.empty(); }

 private:
  using Mappings = std::map<Address, Mapping>;
  void drop_code(Mapping& mapping);
  Mappings::iterator split(Address address);
  void merge_around(Address begin, Address end);
  void forget_former_code(Address begin, Address end);
  void replace_use(MemoryUse before, MemoryUse after);

  Mappings mappings_;
  Mappings former_code_;  ///< What was unmapped or replaced, of mappings that had an image.
  GapTree gaps_{layout::user_end};
  Address near_begin_ = layout::near_begin;
  Address far_end_ = layout::far_end;
  AddressRange cache_place_;
  MemoryUse use_;
  std::vector<Mapping> dropped_;
  bool distrusts_code_ = false;
};

}  // namespace whittle::engine
