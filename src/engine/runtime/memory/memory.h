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

  long mmap(Address hint, uint64_t size, int protection, int flags, int descriptor, uint64_t offset,
            ObjectKind kind = ObjectKind::library);
  long munmap(Address begin, uint64_t size);
  /// Without a `key` this is `mprotect`.
  long pkey_mprotect(Address begin, uint64_t size, int protection, std::optional<int> key);
  long mremap(Address begin, uint64_t old_size, uint64_t size, int flags, Address fixed_place);
  long brk(Address wanted);
  long shmat(int id, Address wanted, int flags);
  long shmdt(Address begin);
  long mlockall(int flags);

  /// Refuses the run if the program's claim to a fixed range would take the runtime's own memory.
  void check_fixed_range(Address begin, Address end) const;

 private:
  [[nodiscard]] std::optional<Address> choose_place(uint64_t size, int protection, int flags) const;

  Images& images_;
  AddressSpace picture_;
  Address break_ = layout::heap;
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
