#include "engine/runtime/counting/arena.h"

#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/thread.h"

namespace whittle::engine::arena {
namespace {

raw::Header* shared_header = nullptr;
raw::Space* own_space = nullptr;
uint32_t own_number = raw::nobody;
int first_descriptor = -1;

std::byte* chunk = nullptr;
uint64_t chunk_start = 0;

/// The program may have pushed it elsewhere, and a child that shares our memory has a table of its own.
int descriptor() { return has_started() ? this_thread().process->own_descriptors.arena : first_descriptor; }

flock byte_lock(short type, raw::Question::Lock which) { return {.l_type = type, .l_start = which, .l_len = 1}; }

bool launcher_listens() {
  flock lock = byte_lock(F_WRLCK, raw::Question::launcher_listens);
  kernel(SYS_fcntl, descriptor(), F_GETLK, &lock);
  return shared_header->launcher_gone == 0 && lock.l_type != F_UNLCK;
}

void set_asking_lock(short type) {
  const flock lock = byte_lock(type, raw::Question::asking);
  long result = -EINTR;
  while (result == -EINTR) result = kernel(SYS_fcntl, descriptor(), F_SETLKW, &lock);
  if (failed(result)) refuse("the engine could not lock its own file; count without --region and --calls");
}

/// False if none will come.
bool await_answer(raw::Question& question) {
  for (uint32_t answered = 0; (answered = question.answered) != question.asked; wait_on(question.answered, answered)) {
    if (!launcher_listens()) return false;
  }
  return true;
}

}  // namespace

void open(int descriptor) {
  first_descriptor = descriptor;
  auto* header = static_cast<raw::Header*>(map(0, sizeof(raw::Header)));
  if (header->version != raw::version)
    refuse("whittle-runtime is from another release than whittle; install them again");
  shared_header = header;
}

bool is_open() { return shared_header != nullptr; }
raw::Header& header() { return *shared_header; }
raw::Space& space() { return *own_space; }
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
  if (number >= raw::max_spaces) refuse("the command started over a million programs; measure a part of it");
  return number;
}

void finish_space(uint32_t number) {
  auto* finished = static_cast<raw::Space*>(map(raw::space_offset(number), sizeof(raw::Space)));
  finished->state = raw::Space::finished;
  kernel(SYS_munmap, finished, sizeof(raw::Space));
  ring_doorbell();
}

void enter_space(uint32_t number, uint64_t inherited_log_bytes) {
  own_space = static_cast<raw::Space*>(map(raw::space_offset(number), sizeof(raw::Space), own_space));
  own_space->pid = static_cast<int32_t>(kernel(SYS_getpid));
  own_space->parent = own_number;
  own_space->parent_log_bytes = inherited_log_bytes;
  own_space->state = raw::Space::running;
  own_number = number;
  chunk_start = 0;
  chunk = static_cast<std::byte*>(map(raw::space_offset(number) + raw::log_offset, raw::log_chunk_bytes, chunk));
}

std::byte* log_room(size_t bytes) {
  const uint64_t used = own_space->log_bytes - chunk_start;
  if (used + bytes <= raw::log_chunk_bytes) return chunk + used;
  if (bytes > raw::log_chunk_bytes) broken("a record is too long");
  if (used < raw::log_chunk_bytes) {
    const raw::Record padding{raw::RecordType::padding, static_cast<uint32_t>(raw::log_chunk_bytes - used)};
    std::memcpy(chunk + used, &padding, sizeof padding);
    commit(padding.bytes);
  }
  chunk_start += raw::log_chunk_bytes;
  map(raw::space_offset(own_number) + raw::log_offset + chunk_start, raw::log_chunk_bytes, chunk);
  return chunk;
}

void commit(size_t bytes) {
  own_space->log_bytes.store(own_space->log_bytes.load(std::memory_order_relaxed) + bytes, std::memory_order_release);
}

std::vector<raw::Question::Place> ask_for_functions(std::string_view path, uint64_t inode) {
  raw::Question& question = shared_header->question;
  std::vector<raw::Question::Place> places;
  set_asking_lock(F_WRLCK);
  // The last to ask may have been killed while it waited.
  if (await_answer(question)) {
    question.path[path.copy(question.path.data(), question.path.size() - 1)] = '\0';
    question.inode = inode;
    ++question.asked;
    ring_doorbell();
  }
  if (await_answer(question)) {
    places.resize(question.answer_count);
    kernel(SYS_pread64, descriptor(), places.data(), std::span(places).size_bytes(), question.answer_offset);
  }
  set_asking_lock(F_UNLCK);
  return places;
}

}  // namespace whittle::engine::arena
