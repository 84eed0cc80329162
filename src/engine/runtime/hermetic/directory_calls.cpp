// A directory is read whole and sorted by name, since a file system's own order depends on its hash seed.

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "engine/runtime/calls/directory_entry.h"
#include "engine/runtime/calls/proc_files.h"
#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {
namespace {

std::vector<char> sorted(std::vector<char>& records) {
  std::vector<DirectoryEntry> entries;
  for (size_t offset = 0; offset < records.size(); offset += entries.back().size())
    entries.push_back({&records[offset]});
  std::ranges::sort(entries, {}, &DirectoryEntry::name);
  std::vector<char> result;
  for (const DirectoryEntry entry : entries) {
    entry.set_next_position(static_cast<int64_t>(result.size() + entry.size()));
    result.insert(result.end(), entry.bytes, entry.bytes + entry.size());
  }
  return result;
}

/// For the directories of /proc whose entries are named by real IDs.
std::vector<char> with_virtual_ids(std::vector<char>& records) {
  std::vector<char> result;
  for (size_t offset = 0; offset < records.size(); offset += DirectoryEntry{&records[offset]}.size()) {
    const DirectoryEntry entry{&records[offset]};
    std::string_view rest = entry.name();
    const auto id = static_cast<int>(take_number(rest));
    const std::string name = rest.empty() ? text(virtual_id(id)) : std::string(entry.name());
    const auto size = static_cast<uint16_t>(align_up(DirectoryEntry::name_at + name.size() + 1, sizeof(uint64_t)));
    result.resize(result.size() + size);
    char* const renamed = &result[result.size() - size];
    std::memcpy(renamed, entry.bytes, DirectoryEntry::name_at);
    std::memcpy(renamed + DirectoryEntry::size_at, &size, sizeof size);
    name.copy(renamed + DirectoryEntry::name_at, name.size());
  }
  return result;
}

/// An error, or 0.
long read_whole(Call& call) {
  std::vector<char> records;
  std::array<char, 16384> part;
  for (;;) {
    Call read_part{call.thread, SYS_getdents64, {call[0], as_word(part.data()), part.size()}};
    const long size = perform(read_part);
    if (size == CALL_NOT_STARTED && !records.empty()) kernel(SYS_lseek, call[0], 0, SEEK_SET);
    if (failed(size)) return size;
    if (size == 0) break;
    records.insert(records.end(), part.data(), part.data() + size);
  }
  const std::string path = proc_directory_path(call.integer(0));
  if (path == "/proc" || path.ends_with("/task")) records = with_virtual_ids(records);
  Listing listing{sorted(records)};
  const Holding holding(space_lock);
  call.process().hermetic.listings[call.integer(0)] = std::move(listing);
  return 0;
}

Answer read_listing(Call& call) {
  const Holding holding(space_lock);
  const auto found = call.process().hermetic.listings.find(call.integer(0));
  if (found == call.process().hermetic.listings.end()) return std::nullopt;
  auto& [records, position] = found->second;
  size_t end = position;
  while (end < records.size() &&
         end + DirectoryEntry{&records[end]}.size() - position <= static_cast<uint32_t>(call[2])) {
    end += DirectoryEntry{&records[end]}.size();
  }
  if (end == position) return end == records.size() ? 0 : -EINVAL;
  if (!write_program(call[1], &records[position], end - position)) return -EFAULT;
  return end - std::exchange(position, end);
}

Answer seek_listing(Call& call) {
  const Holding holding(space_lock);
  std::map<int, Listing>& listings = call.process().hermetic.listings;
  const auto found = listings.find(call.integer(0));
  if (found == listings.end()) return std::nullopt;
  auto& [records, position] = found->second;
  if (call[2] == SEEK_CUR && call[1] == 0) return position;
  if (call[2] != SEEK_SET) return -EINVAL;
  if (call[1] == 0) {
    listings.erase(found);
    return std::nullopt;
  }
  for (position = 0; position < std::min(call[1], records.size());)
    position += DirectoryEntry{&records[position]}.size();
  return position;
}

}  // namespace

Answer directory_call(Call& call) {
  if (call.number == SYS_lseek) return seek_listing(call);
  if (call.number != SYS_getdents64) return std::nullopt;
  if (const Answer answer = read_listing(call)) return answer;
  const long error = read_whole(call);
  return error != 0 ? error : read_listing(call);
}

}  // namespace whittle::engine
