#include "engine/runtime/syscalls/directory_calls.h"

#include <unistd.h>

#include <algorithm>

#include "engine/runtime/files/directory_entry.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/paths.h"

namespace whittle::engine {
namespace {

using Kind = OpenFile::Kind;

// ---- As the kernel lists it ----

bool names_own_descriptor(Thread& thread, int directory, std::string_view name) {
  if (!is_own_number(thread, name)) return false;
  const std::string path = path_within_proc(directory);
  return path.ends_with("/fd") || path.ends_with("/fdinfo");
}

/// `getdents64`, without the runtime's own descriptors where the directory lists those.
long read_entries(Thread& thread, int directory, char* buffer, uint64_t room) {
  for (;;) {
    long size = make_interruptible_call(thread, SYS_getdents64, {as_word(directory), as_word(buffer), room});
    if (size <= 0) return size;
    for (long offset = 0; offset < size;) {
      const DirectoryEntry entry{buffer + offset};
      const uint16_t entry_size = entry.size();
      if (names_own_descriptor(thread, directory, entry.name())) {
        size -= entry_size;
        std::memmove(entry.bytes, entry.bytes + entry_size, size - offset);
      } else {
        offset += entry_size;
      }
    }
    // If only ours were there, returning nothing would tell the program that the directory had ended.
    if (size != 0) return size;
  }
}

// ---- Sorted ----

/// For the directories of /proc whose entries are named by real IDs.
std::vector<char> with_virtual_ids(std::span<char> records) {
  std::vector<char> result;
  for (const DirectoryEntry entry : entries_in(records)) {
    const std::string name = with_ids(entry.name(), '/', virtual_id);
    const auto size = static_cast<uint16_t>(align_up(DirectoryEntry::name_at + name.size() + 1, sizeof(uint64_t)));
    result.resize(result.size() + size);
    const DirectoryEntry renamed{&result[result.size() - size]};
    std::memcpy(renamed.bytes, entry.bytes, DirectoryEntry::name_at);
    renamed.set_size(size);
    name.copy(renamed.bytes + DirectoryEntry::name_at, name.size());
  }
  return result;
}

/// An entry's position becomes its offset in the result.
std::vector<char> sorted(std::span<char> records) {
  std::vector<DirectoryEntry> entries = entries_in(records);
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  std::vector<char> result;
  for (const DirectoryEntry entry : entries) {
    entry.set_next_position(static_cast<int64_t>(result.size() + entry.size()));
    result.insert(result.end(), entry.bytes, entry.bytes + entry.size());
  }
  return result;
}

/// Returns an error, or 0.
long read_whole_directory(Call& call, long position) {
  const int directory = call.integer(0);
  std::vector<char> records;
  std::array<char, 16384> part;
  if (position > 0) kernel(SYS_lseek, directory, 0, SEEK_SET);
  for (;;) {
    const long size = read_entries(call.thread, directory, part.data(), part.size());
    if (failed(size)) {
      kernel(SYS_lseek, directory, position, SEEK_SET);
      return size;
    }
    if (size == 0) break;
    records.insert(records.end(), part.data(), part.data() + size);
  }
  const std::string path = path_within_proc(directory);
  if (path == "/proc" || path.ends_with("/task")) records = with_virtual_ids(records);
  std::vector<char> listing = sorted(records);

  const LockedFiles files(call.thread.files);
  OpenFile* file = files->find(directory);
  if (file == nullptr) return -EBADF;
  *file = {.kind = Kind::listed_directory, .listing = std::move(listing)};
  return 0;
}

/// The position is kept in the kernel's open file too, where a forked child shares it and `lseek` finds it.
long read_listing(Call& call, int64_t kernel_position) {
  const LockedFiles files(call.thread.files);
  OpenFile* file = files->known(call.integer(0));
  if (file == nullptr) return -EBADF;
  size_t& begin = file->listing_position;
  if (kernel_position != file->kernel_position) {
    const size_t wanted = std::min<size_t>(kernel_position, file->listing.size());
    for (begin = 0; begin < wanted;) begin += DirectoryEntry{&file->listing[begin]}.size();
  }

  const size_t room = static_cast<uint32_t>(call[2]);
  size_t end = begin;
  while (end < file->listing.size()) {
    const size_t next = end + DirectoryEntry{&file->listing[end]}.size();
    if (next - begin > room) break;
    end = next;
  }
  long result = end == begin && end != file->listing.size() ? -EINVAL : static_cast<long>(end - begin);
  if (result > 0 && write_program_bytes(call.address(1), &file->listing[begin], result) != 0) result = -EFAULT;
  if (result > 0) begin = end;
  file->kernel_position = kernel(SYS_lseek, call[0], begin, SEEK_SET);
  if (failed(file->kernel_position)) file->kernel_position = kernel(SYS_lseek, call[0], 0, SEEK_CUR);
  return result;
}

}  // namespace

long list_directory(Call& call) {
  if (!settings().hermetic)
    return read_entries(call.thread, call.integer(0), pointer_to<char>(call.address(1)), call[2]);
  // After a rewind the directory is read afresh.
  const long position = kernel(SYS_lseek, call[0], 0, SEEK_CUR);
  const bool is_listed = position != 0 && call.known_kind(0) == Kind::listed_directory;
  const long error = is_listed ? 0 : read_whole_directory(call, position);
  return error != 0 ? error : read_listing(call, is_listed ? position : std::max(position, 0L));
}

// The sanitizers still use it.
long list_directory_in_old_style(Call& call) {
  const long size = list_directory(call);
  if (size <= 0) return size;
  for (const DirectoryEntry entry : entries_in({pointer_to<char>(call.address(1)), as_word(size)}))
    entry.make_old_style();
  return size;
}

}  // namespace whittle::engine
