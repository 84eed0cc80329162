// A cache file is named by its key of 40 characters. It holds that key, the number of tables, a `StoredTable` header
// for each, and then the tables.

#include "symbols/cache/symbol_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t max_cache_size = uintmax_t{512} << 20;
constexpr size_t max_cache_files = 1000;  // Every write lists the whole folder, so it must stay small.
constexpr time_t use_time_step_seconds = 600;

struct StoredTable {
  uint32_t number;
  uint32_t checksum;
  uint64_t size;
};

uint32_t table_checksum(uint32_t number, std::string_view bytes) {
  return crc32_z(number, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// XXH3 keeps up with memory, where SHA-1 would take as long as building the tables.
std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// These sections are most of a file without debug information. No table is made from the data. A few aliases are
/// read from the code, for which a build ID can stand.
bool needs_no_hash(const ElfFile& file, const ElfSection& section) {
  constexpr std::array<std::string_view, 4> data{".rodata", ".data", ".data.rel.ro", ".gcc_except_table"};
  if (section.header.sh_type != SHT_PROGBITS) return false;
  return section.name == ".text" ? !file.build_id().empty() : std::ranges::count(data, section.name) != 0;
}

/// A hash of everything in the file that the tables can depend on.
std::string digest(const ElfFile& file) {
  std::string parts;
  append_fixed(parts, file.header());
  append_fixed(parts, is_system_object(file.path().filename().native()));
  for (const ElfSection& section : file.sections()) {
    const GElf_Shdr& header = section.header;
    append_fixed(parts, header);
    if (header.sh_type == SHT_NOBITS || header.sh_offset > file.content().size() || needs_no_hash(file, section))
      continue;
    parts += hash_of(file.content().substr(header.sh_offset, header.sh_size));
  }
  return hash_of(parts);
}

/// The layout and meaning of the tables may change with any build of whittle, so its build ID serves as their version.
std::string reader_version() {
  const std::optional<ElfFile> self = ElfFile::open("/proc/self/exe");
  if (!self) return "";
  return self->build_id().empty() ? hash_of(self->content()) : self->build_id();
}

/// Nothing if the cache is turned off, or if another user could plant tables in it.
std::optional<Path> private_cache_folder() {
  const char* off = std::getenv("WHITTLE_NO_CACHE");
  const std::optional<Path> base = cache_directory();
  if (!base || (off != nullptr && *off != '\0')) return std::nullopt;
  Path folder = *base / "symbols";
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) {
    std::error_code ignored;
    fs::create_directories(*base, ignored);
    mkdir(folder.c_str(), 0700);
    if (stat(folder.c_str(), &status) != 0) return std::nullopt;
  }
  if (status.st_uid != geteuid() || (status.st_mode & 077) != 0) return std::nullopt;
  return folder;
}

void drop_least_used(const Path& folder) {
  std::vector<std::tuple<fs::file_time_type, uintmax_t, Path>> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::error_code gone;
    const uintmax_t size = entry.file_size(gone);
    if (!gone) files.emplace_back(entry.last_write_time(gone), size, entry.path());
  }
  std::ranges::sort(files, std::greater());
  uintmax_t total = 0;
  size_t count = 0;
  for (const auto& [time, size, path] : files) {
    total += size;
    ++count;
    if (count > max_cache_files || total > max_cache_size) unlink(path.c_str());
  }
}

}  // namespace

SymbolCache::SymbolCache(std::vector<const ElfFile*> sources) : sources_(std::move(sources)) {
  static const std::string reader = reader_version();
  const std::optional<Path> folder = reader.empty() ? std::nullopt : private_cache_folder();
  if (!folder) return;
  std::string contents = reader;
  for (const ElfFile* source : sources_) contents += ' ' + (source == nullptr ? "" : digest(*source));
  key_ = content_hash(contents);
  path_ = *folder / key_;
  load();
}

SymbolCache::~SymbolCache() {
  if (!mapping_.empty()) munmap(const_cast<char*>(mapping_.data()), mapping_.size());
}

void SymbolCache::load() {
  const Descriptor file(open(path_->c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return;
  void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return;
  mapping_ = {static_cast<const char*>(start), static_cast<size_t>(status.st_size)};
  // A file's time says when it was last used, for `drop_least_used`. Setting it on every use would cost a write.
  if (time(nullptr) - status.st_mtime > use_time_step_seconds) futimens(file.get(), nullptr);
  try {
    ByteReader reader(mapping_);
    if (reader.take(key_.size()) != key_) return;
    const auto count = reader.fixed<uint64_t>();
    ByteReader headers(reader.take(count * sizeof(StoredTable)));
    while (headers.left() != 0) {
      const auto stored = headers.fixed<StoredTable>();
      tables_[stored.number] = {reader.take(stored.size), stored.checksum};
    }
  } catch (const MalformedBytes&) {
    tables_.clear();
  }
}

std::optional<std::string_view> SymbolCache::find(uint32_t number) {
  const auto found = tables_.find(number);
  if (found == tables_.end()) return std::nullopt;
  Table& table = found->second;
  table.checked = table.checked || (!table.bytes.empty() && table_checksum(number, table.bytes) == table.checksum);
  return table.checked ? std::optional(table.bytes) : std::nullopt;
}

std::string_view SymbolCache::add(uint32_t number, std::string block, bool for_disk) {
  Table& table = tables_[number];
  table = {.for_disk = for_disk && path_, .checked = true, .owned = std::move(block)};
  table.bytes = table.owned;
  if (table.for_disk) table.checksum = table_checksum(number, table.bytes);
  grown_ |= table.for_disk;
  return table.bytes;
}

void SymbolCache::save() {
  if (!std::exchange(grown_, false)) return;
  // Tables read from a file that was being rewritten may not be those of the key.
  const auto has_changed = [](const ElfFile* file) { return file != nullptr && file->has_changed_since_opening(); };
  if (std::ranges::any_of(sources_, has_changed)) return;
  std::string headers;
  size_t size = 0;
  for (const auto& [number, table] : tables_) {
    if (!table.for_disk) continue;
    append_fixed(headers, StoredTable{number, table.checksum, table.bytes.size()});
    size += table.bytes.size();
  }
  if (size > max_cache_size / 2) return;
  std::string file = key_;
  file.reserve(key_.size() + sizeof(uint64_t) + headers.size() + size);
  append_fixed(file, uint64_t{headers.size() / sizeof(StoredTable)});
  file += headers;
  for (const auto& [number, table] : tables_) {
    if (table.for_disk) file += table.bytes;
  }
  try {
    write_file_atomically(*path_, file);
    drop_least_used(path_->parent_path());
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the next run builds the tables again.
  }
}

}  // namespace whittle
