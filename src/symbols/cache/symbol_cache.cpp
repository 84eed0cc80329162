// A cache file is named by its key of 40 characters. It holds that key, the number of tables, a `StoredTable` header
// for each in order of number, and then the tables.

#include "symbols/cache/symbol_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

#include "base/bytes.h"
#include "base/cache_folder.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/hasher.h"
#include "base/text.h"

namespace whittle {
namespace {

constexpr uintmax_t max_cache_size = uintmax_t{512} << 20;
constexpr size_t max_cache_files = 1000;  // Every write lists the whole folder, so it must stay small.
constexpr std::string_view folder_name = "symbols";

/// A smaller cache file is read, which costs less than mapping it.
constexpr size_t min_mapped_size = size_t{32} << 10;
/// Smaller files are hashed in less time than it takes to look up a note of their key.
constexpr size_t min_noted_size = size_t{128} << 10;

/// How much this process has written since it last trimmed the folder. Even a small file counts for `least_weight`.
std::atomic<uintmax_t> untrimmed_size = 0;
constexpr uintmax_t least_weight = uintmax_t{256} << 10;
constexpr uintmax_t max_untrimmed_size = max_cache_size / 8;

uint64_t table_checksum(uint64_t number, std::string_view bytes) { return checksum_of(bytes) ^ number; }

/// The SHA-1 of `content_hash` would take as long as building the tables.
std::string hash_of(std::string_view bytes) {
  const auto [high, low] = digest_of(bytes);
  return fmt::format("{:016x}{:016x}", high, low);
}

/// These sections are most of a file without debug information. No table is made from the data. A few aliases are
/// read from the code, for which a build ID can stand.
bool needs_no_hash(const ElfFile& file, const ElfSection& section) {
  constexpr std::array<std::string_view, 4> data{".rodata", ".data", ".data.rel.ro", ".gcc_except_table"};
  if (section.header.sh_type != SHT_PROGBITS) return false;
  return section.name == ".text" ? !file.build_id().empty() : std::ranges::count(data, section.name) != 0;
}

/// A hash of everything in the file that the tables can depend on.
std::string hash_of_sections(const ElfFile& file) {
  std::string parts;
  append_fixed(parts, file.header());
  append_fixed(parts, is_system_object(file.path().filename().native()));
  for (const ElfSection& section : file.sections()) {
    const GElf_Shdr& header = section.header;
    append_fixed(parts, header);
    if (header.sh_type == SHT_NOBITS || header.sh_offset > file.content().size() || needs_no_hash(file, section))
      continue;
    const std::string_view bytes = file.content().substr(header.sh_offset, header.sh_size);
    append_fixed(parts, digest_of(bytes));
  }
  return hash_of(parts);
}

/// The key for what is described by `subject`, as this build of whittle would make it.
std::string key_for(std::string_view subject) { return content_hash(own_build_id() + hash_of(subject)); }

std::string key_by_content(std::span<const ElfFile* const> sources) {
  std::string contents = "content";
  for (const ElfFile* source : sources) contents += ' ' + (source == nullptr ? "" : hash_of_sections(*source));
  return key_for(contents);
}

bool has_any_changed(std::span<const ElfFile* const> sources) {
  const auto has_changed = [](const ElfFile* file) { return file != nullptr && file->has_changed_since_opening(); };
  return std::ranges::any_of(sources, has_changed);
}

/// The same key, without reading large files again. A note in the cache has it under the files' identities. It is made
/// only for files whose identity is sure to change along with their content.
std::string noted_key_by_content(std::span<const ElfFile* const> sources, std::filesystem::file_time_type now) {
  size_t size = 0;
  std::string identities = "identity";
  for (const ElfFile* source : sources) {
    identities += '\n';
    if (source == nullptr) continue;
    size += source->content().size();
    identities += source->identity();
    identities += is_system_object(source->path().filename().native()) ? " system" : "";
  }
  if (size < min_noted_size) return key_by_content(sources);
  SymbolCache note(identities);
  if (const std::optional<std::string_view> key = note.find(0)) return std::string(*key);
  const auto is_settled = [&](const ElfFile* file) { return file == nullptr || file->is_settled(now); };
  std::string key = key_by_content(sources);
  if (std::ranges::all_of(sources, is_settled) && !has_any_changed(sources)) {
    note.add(0, key, true);
    note.save();
  }
  return key;
}

}  // namespace

SymbolCache::SymbolCache(std::vector<const ElfFile*> sources, std::filesystem::file_time_type now)
    : sources_(std::move(sources)) {
  if (const std::optional<Path> folder = private_cache_folder(folder_name))
    load(*folder, noted_key_by_content(sources_, now));
}

SymbolCache::SymbolCache(std::string_view subject) {
  if (const std::optional<Path> folder = private_cache_folder(folder_name)) load(*folder, key_for(subject));
}

SymbolCache::~SymbolCache() {
  if (!content_.empty() && !copy_) munmap(const_cast<char*>(content_.data()), content_.size());
}

void SymbolCache::load(const Path& folder, std::string key) {
  key_ = std::move(key);
  path_ = folder.native() + '/' + key_;
  const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return;
  if (const auto size = static_cast<size_t>(status.st_size); size < min_mapped_size) {
    copy_ = std::make_unique_for_overwrite<char[]>(size);
    if (read(file.get(), copy_.get(), size) != status.st_size) return;
    content_ = {copy_.get(), size};
  } else {
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start == MAP_FAILED) return;
    content_ = {static_cast<const char*>(start), size};
  }
  note_use(file.get(), status);
  try {
    ByteReader reader(content_);
    if (reader.take(key_.size()) != key_) return;
    const auto count = reader.fixed<uint64_t>();
    if (count <= reader.left() / sizeof(StoredTable)) {
      stored_ = {reinterpret_cast<const StoredTable*>(reader.position()), count};
    }
  } catch (const MalformedBytes&) {  // NOLINT(bugprone-empty-catch): the file then has no tables.
  }
}

std::string_view SymbolCache::bytes_of(const StoredTable& stored) const {
  const bool fits = stored.offset % 8 == 0 && stored.offset <= content_.size();
  return fits ? content_.substr(stored.offset, stored.size) : std::string_view();
}

std::optional<std::string_view> SymbolCache::find(uint32_t number) {
  if (const auto known = tables_.find(number); known != tables_.end()) return known->second.bytes;
  const auto stored = std::ranges::lower_bound(stored_, number, {}, &StoredTable::number);
  if (stored == stored_.end()) return std::nullopt;
  const std::string_view bytes = bytes_of(*stored);
  if (stored->number != number || bytes.empty() || table_checksum(number, bytes) != stored->checksum) {
    return std::nullopt;
  }
  tables_[number] = {bytes, stored->checksum};
  return bytes;
}

std::string_view SymbolCache::add(uint32_t number, std::string block, bool for_disk) {
  Table& table = tables_[number];
  table = {.for_disk = for_disk && !path_.empty(), .owned = std::move(block)};
  table.bytes = table.owned;
  if (table.for_disk) table.checksum = table_checksum(number, table.bytes);
  grown_ |= table.for_disk;
  return table.bytes;
}

void SymbolCache::save() {
  // Tables read from a file that was being rewritten may not be those of the key.
  if (!std::exchange(grown_, false) || has_any_changed(sources_)) return;
  std::map<uint64_t, std::pair<std::string_view, uint64_t>> kept;
  for (const StoredTable& stored : stored_) kept[stored.number] = {bytes_of(stored), stored.checksum};
  for (const auto& [number, table] : tables_) {
    if (table.for_disk) kept[number] = {table.bytes, table.checksum};
  }
  std::string pending = key_;
  append_fixed(pending, uint64_t{kept.size()});
  size_t size = pending.size() + (kept.size() * sizeof(StoredTable));
  for (const auto& [number, table] : kept) {
    append_fixed(pending, StoredTable{number, table.second, size, table.first.size()});
    size += table.first.size() + (-table.first.size() % 8);
  }
  if (size > max_cache_size / 2) return;
  try {
    stream_file_atomically(path_, [&](const TextSink& write) {
      for (const auto& [number, table] : kept) {
        const std::string_view bytes = table.first;
        if (pending.size() + bytes.size() < min_mapped_size) {
          pending += bytes;
        } else {
          write(pending);
          write(bytes);
          pending.clear();
        }
        pending.append(-bytes.size() % 8, '\0');
      }
      write(pending);
    });
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the next run builds the tables again.
  }
  untrimmed_size += std::max<uintmax_t>(size, least_weight);
  if (untrimmed_size > max_untrimmed_size) trim_symbol_cache();
}

void trim_symbol_cache() {
  if (untrimmed_size.exchange(0) == 0) return;
  if (const std::optional<Path> folder = private_cache_folder(folder_name))
    drop_least_used(*folder, {max_cache_size, max_cache_files});
}

}  // namespace whittle
