#include "engine/runtime/schedule/randomness.h"

#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {

void fill_randomly(Thread& thread, void* bytes, size_t size) {
  if (!settings().hermetic) {
    while (kernel(SYS_getrandom, bytes, size, 0) == -EINTR) continue;
    return;
  }
  for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
    const uint64_t word = thread.random.next();
    std::memcpy(static_cast<char*>(bytes) + done, &word, std::min(sizeof word, size - done));
  }
}

long fill_program_randomly(Thread& thread, Address place, uint64_t size) {
  constexpr uint64_t most_at_once = (32U << 20) - 1;
  size = std::min(size, most_at_once);
  std::array<uint8_t, 256> part;
  for (uint64_t done = 0; done < size; done += part.size()) {
    const size_t part_size = std::min<uint64_t>(part.size(), size - done);
    fill_randomly(thread, part.data(), part_size);
    if (const long error = write_program_bytes(place + done, part.data(), part_size); error != 0) return error;
  }
  return static_cast<long>(size);
}

}  // namespace whittle::engine
