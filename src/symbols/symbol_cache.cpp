// A file is the 40-character hash of its key, a count, that many `StoredTable` headers, and the tables.

#include "symbols/symbol_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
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
constexpr size_t max_cache_files = 1000;  // Each write lists them all.
constexpr time_t use_time_step_seconds = 600;

struct StoredTable {
  uint32_t number;
  uint32_t checksum;
  uint64_t size;
};

uint32_t table_checksum(uint32_t number, std::string_view bytes) {
  return crc32_z(number, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// The tables' layout and meaning belong to one build of whittle, so that is their version.
std::string reader_identity() {
  struct stat status{};
  if (stat("/proc/self/exe", &status) != 0) return "";
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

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
    if (++count > max_cache_files || total > max_cache_size) unlink(path.c_str());
  }
}

}  // namespace

SymbolCache::SymbolCache(const Path& object, std::string_view key) : key_(content_hash(key)) {
  static const std::string reader = reader_identity();
  const std::optional<Path> folder = reader.empty() ? std::nullopt : private_cache_folder();
  if (!folder) return;
  path_ = *folder / content_hash(reader + object.string());  // By path, so that a rebuild replaces the old tables.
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
  if (time(nullptr) - status.st_mtime > use_time_step_seconds) futimens(file.get(), nullptr);
  try {
    ByteReader reader(mapping_);
    if (reader.take(key_.size()) != key_) return;
    for (ByteReader headers(reader.take(reader.fixed<uint64_t>() * sizeof(StoredTable))); headers.left() != 0;) {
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
  Table& table = tables_[number] = {.for_disk = for_disk && path_, .checked = true, .owned = std::move(block)};
  table.bytes = table.owned;
  if (table.for_disk) table.checksum = table_checksum(number, table.bytes);
  grown_ |= table.for_disk;
  return table.bytes;
}

void SymbolCache::save() {
  if (!std::exchange(grown_, false)) return;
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
