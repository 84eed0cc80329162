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

bool launcher_listens() {
  return shared_header->launcher_gone == 0 && kernel(SYS_kill, shared_header->launcher_pid, 0) != -ESRCH;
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

std::vector<raw::Question::Place> ask_for_functions(std::string_view path) {
  using raw::Question;
  Question& question = shared_header->question;
  for (uint32_t other = 0; !question.asker.compare_exchange_strong(other, kernel(SYS_getpid)); other = 0) {
    if (!launcher_listens()) return {};
    wait_on(question.asker, other);
  }
  question.path[path.copy(question.path.data(), question.path.size() - 1)] = '\0';
  question.state = Question::asked;
  ring_doorbell();
  while (question.state != Question::answered) {
    if (!launcher_listens()) return {};
    wait_on(question.state, Question::asked);
  }
  std::vector<Question::Place> places(question.answer_count);
  kernel(SYS_pread64, descriptor(), places.data(), std::span(places).size_bytes(), question.answer_offset);
  question.state = Question::idle;
  question.asker = 0;
  wake_all(question.asker);
  return places;
}

}  // namespace whittle::engine::arena
