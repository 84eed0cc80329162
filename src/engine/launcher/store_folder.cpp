#include "engine/launcher/store_folder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "engine/launcher/damage.h"

namespace whittle::launcher {
namespace {

// Listing thousands of files takes longer than a short run. So runs only append to a tally, one byte for each file
// and for each unit of its size, and the run that fills the tally makes room.
constexpr size_t tally_unit_bytes = 64U << 10;
constexpr size_t full_tally = 1024;
constexpr FolderLimits limits{.bytes = (1U << 30) - (full_tally * tally_unit_bytes), .files = 10'000 - full_tally};

struct FileHeader {
  Digest key;
  uint64_t checksum;
};

/// Gives the sink all that follows the header, and returns the checksum that this should have.
uint64_t read_content(const Descriptor& file, Digest key, const TextSink& sink) {
  struct stat status{};
  FileHeader header{};
  require_intact(fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) &&
                     read(file.get(), &header, sizeof header) == sizeof header && header.key == key,
                 "the header of a file");
  note_use(file.get(), status);
  std::array<char, 1U << 17> buffer;
  for (ssize_t size = 0; (size = read(file.get(), buffer.data(), buffer.size())) > 0;)
    sink({buffer.data(), static_cast<size_t>(size)});
  return header.checksum;
}

Descriptor open_for_reading(const Path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

}  // namespace

Path StoreFolder::file(Digest key, std::string_view kind) const {
  return folder_ ? *folder_ / fmt::format("{:016x}{:016x}.{}", key[0], key[1], kind) : Path();
}

std::optional<Piece> StoreFolder::read_piece(Digest key, const SharedArena& arena, uint64_t offset,
                                             uint64_t most_bytes) const {
  const Descriptor source = open_for_reading(file(key, "code"));
  if (!source) return std::nullopt;
  try {
    uint64_t checksum = 0;
    Piece piece(arena, offset, most_bytes, [&](const TextSink& sink) { checksum = read_content(source, key, sink); });
    if (piece.checksum() == checksum) return piece;
  } catch (const MalformedBytes&) {  // NOLINT(bugprone-empty-catch): it is made again.
  }
  return std::nullopt;
}

std::string StoreFolder::read(Digest key, std::string_view kind) const {
  const Descriptor source = open_for_reading(file(key, kind));
  if (!source) return "";
  try {
    std::string content;
    const uint64_t checksum = read_content(source, key, [&](std::string_view part) {
      content += part;
      require_intact(content.size() < limits.bytes, "the length of a file");
    });
    return checksum == digest_of(content)[0] ? content : "";
  } catch (const MalformedBytes&) {
    return "";
  }
}

Shortfall StoreFolder::read_shortfall(Digest key) const {
  const std::string content = read(key, "seen");
  try {
    ByteReader bytes(content);
    if (content.empty()) return {};
    const auto cost = bytes.fixed<uint64_t>();
    return {engine::Lessons(bytes), cost};
  } catch (const MalformedBytes&) {
    return {};
  }
}

std::optional<Digest> StoreFolder::read_note(Digest key) const {
  const std::string content = read(key, "note");
  return content.size() == sizeof(Digest) ? std::optional(ByteReader(content).fixed<Digest>()) : std::nullopt;
}

void StoreFolder::write(Digest key, std::string_view kind, std::string_view content) {
  write(key, kind, digest_of(content)[0], content.size(), [&](const TextSink& sink) { sink(content); });
}

void StoreFolder::write(Digest key, std::string_view kind, uint64_t checksum, size_t bytes,
                        const std::function<void(const TextSink&)>& produce) {
  if (!folder_) return;
  growth_ += 1 + (bytes / tally_unit_bytes);
  const Path path = file(key, kind);
  // Where a rename replaces a file, ext4 starts writing to the disk at once. A crash may damage these files instead.
  unlink(path.c_str());
  try {
    stream_file_atomically(path, [&](const TextSink& sink) {
      const FileHeader header{key, checksum};
      sink({reinterpret_cast<const char*>(&header), sizeof header});
      produce(sink);
    });
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a later run learns it again.
  }
}

void StoreFolder::write(Digest key, const Piece& piece, const SharedArena& arena) {
  write(key, "code", piece.checksum(), piece.bytes(), [&](const TextSink& sink) { piece.write_to(arena, sink); });
}

void StoreFolder::write(Digest key, const Shortfall& shortfall) {
  std::string content;
  append_fixed(content, shortfall.cost);
  content += shortfall.lessons.bytes();
  write(key, "seen", content);
}

void StoreFolder::write_note(Digest key, Digest digest) {
  write(key, "note", {reinterpret_cast<const char*>(&digest), sizeof digest});
}

void StoreFolder::remove_shortfall(Digest key) const { unlink(file(key, "seen").c_str()); }

void StoreFolder::keep_within_limits() const {
  if (!folder_ || growth_ == 0) return;
  const Descriptor tally(
      open((*folder_ / "tally").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600));
  const bool is_noted = tally && write_all(tally.get(), std::string(growth_, '.'));
  if (is_noted && lseek(tally.get(), 0, SEEK_CUR) < off_t{full_tally}) return;
  drop_least_used(*folder_, limits);
  unlink((*folder_ / "tally").c_str());
}

}  // namespace whittle::launcher
