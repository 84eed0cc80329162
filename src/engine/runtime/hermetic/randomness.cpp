#include "engine/runtime/hermetic/randomness.h"

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/memory/program_memory.h"

namespace whittle::engine {
namespace {

/// SplitMix64 (Steele, Lea and Flood, 2014).
uint64_t next_word(Thread& thread) {
  uint64_t word = thread.hermetic.random += 0x9e37'79b9'7f4a'7c15;
  word = (word ^ (word >> 30)) * 0xbf58'476d'1ce4'e5b9;
  word = (word ^ (word >> 27)) * 0x94d0'49bb'1331'11eb;
  return word ^ (word >> 31);
}

long fill_program(Thread& thread, Address place, uint64_t size) {
  constexpr uint64_t most_at_once = (32U << 20) - 1;
  size = std::min(size, most_at_once);
  std::array<uint8_t, 256> part;
  for (uint64_t done = 0; done < size; done += part.size()) {
    const size_t part_size = std::min<uint64_t>(part.size(), size - done);
    fill_randomly(thread, part.data(), part_size);
    if (!write_program(place + done, part.data(), part_size)) return -EFAULT;
  }
  return static_cast<long>(size);
}

}  // namespace

void fill_randomly(Thread& thread, void* bytes, size_t size) {
  if (!arena::settings().hermetic) {
    while (kernel(SYS_getrandom, bytes, size, 0) == -EINTR) continue;
    return;
  }
  for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
    const uint64_t word = next_word(thread);
    std::memcpy(static_cast<char*>(bytes) + done, &word, std::min(sizeof word, size - done));
  }
}

uint64_t split_random_stream(Thread& parent) { return next_word(parent); }

Answer random_call(Call& call) {
  if (call.number == SYS_getrandom) return fill_program(call.thread, call[0], call[1]);
  if (call.process().hermetic.role(call[0]) != protocol::DescriptorRole::random_device) return std::nullopt;
  if (call.number == SYS_read || call.number == SYS_pread64) return fill_program(call.thread, call[1], call[2]);
  if (call.number != SYS_readv) return std::nullopt;
  long total = 0;
  for (uint64_t index = 0; index < call[2]; ++index) {
    const auto part = read_program<std::array<uint64_t, 2>>(call[1] + (index * 16));
    const long size = part ? fill_program(call.thread, part->front(), part->back()) : -EFAULT;
    if (failed(size)) return size;
    total += size;
  }
  return total;
}

}  // namespace whittle::engine
