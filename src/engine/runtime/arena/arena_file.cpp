#include "engine/runtime/arena/arena_file.h"

#include <sys/resource.h>

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {

void open_arena() {
  auto* mapped = static_cast<protocol::Header*>(map_arena(0, sizeof(protocol::Header)));
  if (mapped->version != protocol::version) {
    refuse("whittle-runtime is from another release than whittle; install them again");
  }
  arena_header = mapped;
  run_settings = mapped->settings;
  run_state = static_cast<RunState*>(map_arena(protocol::run_state_offset, sizeof(RunState)));
}

void* map_arena(uint64_t offset, size_t bytes, void* place) {
  const int flags = MAP_SHARED | (place != nullptr ? MAP_FIXED : 0);
  const long address = with_arena_descriptor(
      [&](int arena) { return kernel(SYS_mmap, place, bytes, PROT_READ | PROT_WRITE, flags, arena, offset); });
  if (failed(address)) refuse_for_memory();
  // A core dump would fill in every hole.
  kernel(SYS_madvise, address, bytes, MADV_DONTDUMP);
  return reinterpret_cast<void*>(address);
}

const void* view_arena(uint64_t offset, size_t bytes) {
  const long address = with_arena_descriptor(
      [&](int arena) { return kernel(SYS_mmap, nullptr, bytes, PROT_READ, MAP_SHARED, arena, offset); });
  return failed(address) ? nullptr : reinterpret_cast<const void*>(address);
}

void read_arena(uint64_t offset, void* into, size_t bytes) {
  const long size = with_arena_descriptor([&](int arena) { return kernel(SYS_pread64, arena, into, bytes, offset); });
  if (size != static_cast<long>(bytes)) refuse_for_memory();
}

// A mapping costs several times as much as `pwrite`, but is not held to the program's limit on the size of files.
void write_arena(uint64_t offset, std::string_view bytes) {
  rlimit file_size{};
  kernel(SYS_getrlimit, RLIMIT_FSIZE, &file_size);
  const auto write = [&](int arena) { return kernel(SYS_pwrite64, arena, bytes.data(), bytes.size(), offset); };
  if (file_size.rlim_cur == RLIM_INFINITY && with_arena_descriptor(write) == std::ssize(bytes)) return;
  void* const place = map_arena(offset, bytes.size());
  bytes.copy(static_cast<char*>(place), bytes.size());
  kernel(SYS_munmap, place, bytes.size());
}

void discard_arena(uint64_t offset, uint64_t bytes) {
  with_arena_descriptor([&](int arena) {
    return kernel(SYS_fallocate, arena, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
  });
}

uint32_t reserve_space() {
  const uint32_t number = header().spaces++;
  if (number >= protocol::max_spaces) refuse("the command started over a million programs; measure a part of it");
  return number;
}

void finish_space(uint32_t number) {
  using protocol::SpaceHeader;
  static_assert(offsetof(SpaceHeader, state) == 0);
  constexpr char low_byte = SpaceHeader::finished;  // No state has any other, so the launcher cannot see half a change.
  write_arena(protocol::space_offset(number), {&low_byte, 1});
  ring_doorbell();
}

}  // namespace whittle::engine
