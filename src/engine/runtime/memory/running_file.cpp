#include "engine/runtime/memory/running_file.h"

#include <bit>

#include "engine/runtime/arena/shared_lock.h"
#include "engine/runtime/system/kernel.h"

namespace whittle::engine {
namespace {

/// It lies beyond the bytes of the shared locks' tickets.
int64_t byte_for(const struct stat& file) {
  const uint64_t mixed = (file.st_ino ^ std::rotl(file.st_dev, 40)) * 0x9e37'79b9'7f4a'7c15;
  return static_cast<int64_t>((uint64_t{1} << 32) + (mixed >> 2));
}

}  // namespace

void RunningFile::set(long descriptor) {
  struct stat file{};
  kernel(SYS_fstat, descriptor, &file);
  byte_ = byte_for(file);
  renew();
}

void RunningFile::renew() const { give_sign_of_life(byte_); }

bool RunningFile::is_running(const struct stat& file) { return shows_sign_of_life(byte_for(file)); }

}  // namespace whittle::engine
