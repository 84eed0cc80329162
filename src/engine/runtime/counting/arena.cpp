#include "engine/runtime/counting/arena.h"

#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/thread.h"

namespace whittle::engine::arena {
namespace {

protocol::Header* shared_header = nullptr;
protocol::SpaceHeader* own_space = nullptr;
uint32_t own_number = protocol::no_number;
int first_descriptor = -1;

std::byte* chunk = nullptr;
uint64_t chunk_start = 0;

/// The program may have pushed it elsewhere, and a child that shares our memory has a table of its own.
int descriptor() { return has_started() ? this_thread().process->own_descriptors.arena : first_descriptor; }

flock byte_lock(short type, int64_t which) { return {.l_type = type, .l_start = which, .l_len = 1}; }

bool launcher_listens() {
  flock lock = byte_lock(F_WRLCK, protocol::launcher_alive_byte);
  kernel(SYS_fcntl, descriptor(), F_GETLK, &lock);
  return shared_header->launcher_gone == 0 && lock.l_type != F_UNLCK;
}

void set_asking_lock(short type) {
  const flock lock = byte_lock(type, protocol::launcher_alive_byte + 1);
  long result = -EINTR;
  while (result == -EINTR) result = kernel(SYS_fcntl, descriptor(), F_SETLKW, &lock);
  if (failed(result)) refuse("the engine could not lock its own file; count without --region and --calls");
}

/// False if none will come.
bool await_answer(protocol::FunctionQuery& query) {
  for (uint32_t answered = 0; (answered = query.answered) != query.asked; wait_on(query.answered, answered)) {
    if (!launcher_listens()) return false;
  }
  return true;
}

}  // namespace

void open(int descriptor) {
  first_descriptor = descriptor;
  auto* header = static_cast<protocol::Header*>(map(0, sizeof(protocol::Header)));
  if (header->version != protocol::version)
    refuse("whittle-runtime is from another release than whittle; install them again");
  shared_header = header;
}

bool is_open() { return shared_header != nullptr; }
protocol::Header& header() { return *shared_header; }
protocol::SpaceHeader& space() { return *own_space; }
uint32_t space_number() { return own_number; }

void ring_doorbell() {
  ++shared_header->doorbell;
  wake_all(shared_header->doorbell);
}

void* map(uint64_t offset, size_t bytes, void* place) {
  const int flags = MAP_SHARED | (place != nullptr ? MAP_FIXED : 0);
  const long address = kernel(SYS_mmap, place, bytes, PROT_READ | PROT_WRITE, flags, descriptor(), offset);
  if (failed(address)) refuse_for_memory();
  // A core dump would fill in every hole.
  kernel(SYS_madvise, address, bytes, MADV_DONTDUMP);
  return reinterpret_cast<void*>(address);
}

uint32_t reserve_space() {
  const uint32_t number = shared_header->spaces++;
  if (number >= protocol::max_spaces) refuse("the command started over a million programs; measure a part of it");
  return number;
}

void finish_space(uint32_t number) {
  auto* finished =
      static_cast<protocol::SpaceHeader*>(map(protocol::space_offset(number), sizeof(protocol::SpaceHeader)));
  finished->state = protocol::SpaceHeader::finished;
  kernel(SYS_munmap, finished, sizeof(protocol::SpaceHeader));
  ring_doorbell();
}

void enter_space(uint32_t number, uint64_t inherited_log_bytes) {
  own_space = static_cast<protocol::SpaceHeader*>(
      map(protocol::space_offset(number), sizeof(protocol::SpaceHeader), own_space));
  own_space->pid = static_cast<int32_t>(kernel(SYS_getpid));
  own_space->parent = own_number;
  own_space->parent_log_bytes = inherited_log_bytes;
  own_space->state = protocol::SpaceHeader::running;
  own_number = number;
  chunk_start = 0;
  chunk = static_cast<std::byte*>(
      map(protocol::space_offset(number) + protocol::log_offset, protocol::log_chunk_bytes, chunk));
}

std::byte* log_room(size_t bytes) {
  const uint64_t used = own_space->log_bytes - chunk_start;
  if (used + bytes <= protocol::log_chunk_bytes) return chunk + used;
  if (bytes > protocol::log_chunk_bytes) broken("a record is too long");
  if (used < protocol::log_chunk_bytes) {
    const protocol::Record padding{protocol::RecordType::padding,
                                   static_cast<uint32_t>(protocol::log_chunk_bytes - used)};
    std::memcpy(chunk + used, &padding, sizeof padding);
    commit(padding.bytes);
  }
  chunk_start += protocol::log_chunk_bytes;
  map(protocol::space_offset(own_number) + protocol::log_offset + chunk_start, protocol::log_chunk_bytes, chunk);
  return chunk;
}

void commit(size_t bytes) {
  own_space->log_bytes.store(own_space->log_bytes.load(std::memory_order_relaxed) + bytes, std::memory_order_release);
}

std::vector<protocol::FunctionStart> ask_for_functions(std::string_view path, uint64_t inode) {
  protocol::FunctionQuery& query = shared_header->query;
  std::vector<protocol::FunctionStart> places;
  set_asking_lock(F_WRLCK);
  // The last to ask may have been killed while it waited.
  if (await_answer(query)) {
    query.path[path.copy(query.path.data(), query.path.size() - 1)] = '\0';
    query.inode = inode;
    ++query.asked;
    ring_doorbell();
  }
  if (await_answer(query)) {
    places.resize(query.answer_count);
    kernel(SYS_pread64, descriptor(), places.data(), std::span(places).size_bytes(), query.answer_offset);
  }
  set_asking_lock(F_UNLCK);
  return places;
}

}  // namespace whittle::engine::arena
