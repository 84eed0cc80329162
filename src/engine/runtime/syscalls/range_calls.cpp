#include "engine/runtime/syscalls/range_calls.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <algorithm>
#include <climits>

namespace whittle::engine {
namespace {

bool touches_runtime(Address begin, uint64_t size) {
  return size != 0 && LockedSpace()->memory.holds_runtime(align_down(begin), align_up(begin + size));
}

/// The kernel takes only these for another process. None of them changes what the memory holds.
bool is_mere_hint(int advice) {
  constexpr int collapse = 25;
  return advice == MADV_COLD || advice == MADV_PAGEOUT || advice == MADV_WILLNEED || advice == collapse;
}

/// The runtime holds the space lock while it reads code, unmaps memory or forks. If the kernel made it wait then for a
/// thread of the program's, that thread would in turn wait for the lock.
[[noreturn]] void refuse_user_faults(Call& call, std::string_view what) {
  refuse(text(call.process().identity.name, " uses userfaultfd ", what,
              ", which would leave the engine waiting for itself; turn that off"));
}

long choose_fault_features(Call& call) {
  const uint64_t features = read_program<uffdio_api>(call.address(2)).value_or(uffdio_api{}).features;
  const long result = call.run();
  if (result != 0) return result;
  if ((features & (UFFD_FEATURE_EVENT_FORK | UFFD_FEATURE_EVENT_REMAP | UFFD_FEATURE_EVENT_UNMAP)) != 0) {
    refuse_user_faults(call, "to watch fork, mremap or munmap");
  }
  if ((features & UFFD_FEATURE_THREAD_ID) != 0) note_unrepeatable_call(SYS_userfaultfd);
  return 0;
}

long register_for_faults(Call& call) {
  const uffdio_register request = read_program<uffdio_register>(call.address(2)).value_or(uffdio_register{});
  const Address begin{request.range.start};
  if (touches_runtime(begin, request.range.len)) return -EINVAL;
  const long result = call.run();
  if (result != 0 || request.mode == UFFDIO_REGISTER_MODE_WP) return result;
  const std::vector<Mapping> parts = LockedSpace()->memory.picture().within(begin, begin + request.range.len);
  if (std::ranges::any_of(parts, &Mapping::is_executable)) refuse_user_faults(call, "to supply code");
  return 0;
}

}  // namespace

long bind_memory(Call& call) { return touches_runtime(call.address(0), call[1]) ? -EFAULT : call.run(); }

// It works only on shared mappings, whose code is compared each time that it runs. But the arena is one too.
long rearrange_pages(Call& call) { return touches_runtime(call.address(0), call[1]) ? -EINVAL : call.run(); }

// Like the kernel at a hole, this stops at the first range that is the runtime's.
long advise_on_process(Call& call) {
  if (is_mere_hint(call.integer(3)) || call[2] > IOV_MAX) return call.run();
  for (uint64_t index = 0; index < call[2]; ++index) {
    const iovec range = read_program<iovec>(call.address(1) + (index * sizeof(iovec))).value_or(iovec{});
    const Address begin = address_of(range.iov_base);
    if (!touches_runtime(begin, range.iov_len)) {
      LockedSpace()->memory.picture().discard(begin, begin + range.iov_len);
    } else if (index == 0) {
      return -ENOMEM;
    } else {
      call[2] = index;
    }
  }
  return call.run();
}

std::optional<long> control_user_faults(Call& call) {
  const auto request = static_cast<uint32_t>(call[1]);
  if (request == UFFDIO_API) return choose_fault_features(call);
  if (request == UFFDIO_REGISTER) return register_for_faults(call);
  return std::nullopt;
}

}  // namespace whittle::engine
