#pragma once

#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/memory/images.h"

namespace whittle::engine {

/// Changes the program's memory, both in the kernel and in the runtime's picture of it. A function that is named after
/// a system call takes its arguments and gives its result.
class Memory : public KeptByFork, public EndedByExec {
 public:
  explicit Memory(Images& images) : images_(images) {}

  AddressSpace& picture() { return picture_; }
  Mapping* find(Address address) { return picture_.find(address); }
  /// The same, for code that is about to run. A copy that has taken the place of a file's code gets that code's image.
  Mapping* find_code(Address address);

  /// What the following changes may not take the program beyond.
  void limit_to(MemoryUse limits) { limits_ = limits; }

  [[nodiscard]] Address heap_start() const { return heap_start_; }
  [[nodiscard]] Address heap_end() const { return align_up(break_); }
  /// Comes before the first `brk`.
  void start_heap_at(Address start) { break_ = heap_start_ = start; }
  /// The runtime has chosen this place for an executable or library.
  void note_placed_file(AddressRange span) { placed_files_[span.end] = span.begin; }
  /// For an `mmap` with MAP_32BIT that has no room unless the code cache moves: the range that it would then take.
  std::optional<AddressRange> low_place_under_cache(Address hint, uint64_t size, int flags);

  static bool may_be_image(int protection, int flags);
  /// It needs the file's `paths` for a mapping that `may_be_image`.
  long mmap(Address hint, uint64_t size, int protection, int flags, int descriptor, uint64_t offset,
            const FilePaths& paths = {}, ObjectKind kind = ObjectKind::library);
  long munmap(Address begin, uint64_t size);
  /// Without a `key` this is `mprotect`.
  long pkey_mprotect(Address begin, uint64_t size, int protection, std::optional<int> key);
  long mremap(Address begin, uint64_t old_size, uint64_t size, int flags, Address fixed_place);
  long brk(Address wanted);
  long shmat(int id, Address wanted, int flags);
  long shmdt(Address begin);
  long mlockall(int flags);

  /// Whether any of the runtime's own memory lies in the range.
  [[nodiscard]] bool holds_runtime(Address begin, Address end) const;

 private:
  /// Refuses the run if the program's claim to a fixed range would take the runtime's own memory, or some of the
  /// program's that lies elsewhere in a native run.
  void check_fixed_range(Address begin, Address end) const;
  [[nodiscard]] std::string_view unwitting_victim(Address begin, Address end) const;
  void forget_placed_files(Address begin, Address end);
  [[nodiscard]] bool is_within_limits(MemoryUse more) const;
  [[nodiscard]] bool is_within_limits(const Mapping& wanted, bool replaces) const;
  void move_in_picture(Address from, uint64_t old_size, Address to, uint64_t size, bool leaves_source);
  void forget_unmapped(Address begin, Address end);
  [[nodiscard]] std::optional<Address> choose_place(uint64_t size, int protection, int flags) const;

  Images& images_;
  AddressSpace picture_;
  MemoryUse limits_{UINT64_MAX, UINT64_MAX};
  Address heap_start_ = layout::heap;
  Address break_ = heap_start_;
  std::map<Address, Address> placed_files_;       ///< From the end of each to its beginning.
  std::map<Address, uint64_t> attachment_sizes_;  ///< Of System V shared memory, which `shmdt` does not give.
};

/// Where the program's start-up data is, for /proc/self/cmdline, environ and auxv.
struct StartData : KeptByFork, EndedByExec {
  Address arguments{};
  Address environment{};
  Address end{};
  std::vector<uint64_t> auxiliary_vector;
  bool is_known_to_kernel = false;  ///< Then those files are right as they are.
};

}  // namespace whittle::engine
