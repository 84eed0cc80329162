#include "profile/profile_file.h"

#define ZSTD_STATIC_LINKING_ONLY  // For one parameter, without which files would only be larger.
#include <zstd.h>

#include <array>
#include <memory>
#include <span>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "profile/sections.h"
#include "profile/validate.h"

namespace whittle {
namespace {

constexpr std::string_view magic("WHITTLE\0", 8);
constexpr uint32_t format_version = 2;
constexpr size_t header_size = magic.size() + sizeof(uint32_t) + sizeof(uint64_t);
constexpr uint64_t max_content_size = uint64_t{4} << 30;
/// Below this size, compressing takes so little time that the work of sharing it among threads would be noticed.
constexpr size_t parallel_size = size_t{16} << 20;

enum class Content : uint8_t { tables, text };

size_t checked_zstd(size_t result) {
  if (ZSTD_isError(result) != 0) throw could_not_measure("cannot compress the profile: {}", ZSTD_getErrorName(result));
  return result;
}

/// Appends `pieces`, of which there must be some, as one Zstandard frame.
void append_frame(std::string& file, std::span<const std::string_view> pieces, Content content) {
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  if (content == Content::tables) {
    // Machine code has few long repeats. Looking for them at every sixth byte saves a quarter of the time, and makes
    // the file a fifth larger. zstd would take such haste as a wish to leave the other bytes uncoded, too.
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_targetLength, 6);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_hashLog, 13);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
  }
  if (size >= parallel_size) {  // A libzstd without threads refuses these, and compresses all the same.
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_nbWorkers, 2);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_jobSize, parallel_size / 8);
  }
  ZSTD_CCtx_setPledgedSrcSize(context.get(), size);

  const size_t capacity = ZSTD_compressBound(size);
  const auto frame = std::make_unique_for_overwrite<char[]>(capacity);
  ZSTD_outBuffer output{frame.get(), capacity, 0};
  for (const std::string_view piece : pieces.first(pieces.size() - 1)) {
    ZSTD_inBuffer input{piece.data(), piece.size(), 0};
    while (input.pos < input.size) checked_zstd(ZSTD_compressStream2(context.get(), &output, &input, ZSTD_e_continue));
  }
  // An only piece that is given with the end is compressed where it lies.
  ZSTD_inBuffer last{pieces.back().data(), pieces.back().size(), 0};
  while (checked_zstd(ZSTD_compressStream2(context.get(), &output, &last, ZSTD_e_end)) != 0) {
  }
  file.append(frame.get(), output.pos);
}

size_t checked_reading(size_t result) {
  if (ZSTD_isError(result) != 0) throw MalformedBytes(ZSTD_getErrorName(result));
  return result;
}

Profile decode_frames(std::string_view frames, uint32_t version) {
  uint64_t size = 0;
  for (std::string_view rest = frames; !rest.empty();) {
    const uint64_t stated = ZSTD_getFrameContentSize(rest.data(), rest.size());
    if (stated > max_content_size - size) throw MalformedBytes("it does not state a size within the limit of 4 GiB");
    size += stated;
    rest.remove_prefix(checked_reading(ZSTD_findFrameCompressedSize(rest.data(), rest.size())));
  }
  const auto buffer = std::make_unique_for_overwrite<char[]>(size);
  const std::string_view content(buffer.get(),
                                 checked_reading(ZSTD_decompress(buffer.get(), size, frames.data(), frames.size())));
  return version == 1 ? decode_format_1(content) : decode_sections(content);
}

}  // namespace

bool is_whittle_profile(std::string_view bytes) {
  return bytes.starts_with(magic) || (!bytes.empty() && magic.starts_with(bytes));
}

std::string compress_text(std::string_view text) {
  std::string frame;
  append_frame(frame, {&text, 1}, Content::text);
  return frame;
}

std::string encode_profile(const Profile& profile, const CompressedTexts& ready) {
  try {
    validate(profile);
  } catch (const MalformedBytes& cause) {
    throw could_not_measure("whittle made a profile that it could not read back ({}); please report this",
                            cause.what());
  }
  const std::string sections = encode_sections(profile);
  size_t size = sections.size();
  for (const SourceFile& source : profile.files) size += source.text ? source.text->size() : 0;
  if (size > max_content_size) {
    throw could_not_measure("the profile would exceed 4 GiB; try --no-source, or no --calls");
  }

  std::string file(magic);
  append_fixed(file, format_version);
  append_fixed(file, uint64_t{0});  // The size of the frames goes here when it is known.
  append_frame(file, std::array{std::string_view(sections)}, Content::tables);
  std::vector<std::string_view> pieces;
  const auto flush = [&] {
    if (!pieces.empty()) append_frame(file, std::exchange(pieces, {}), Content::text);
  };
  for (Index row = 0; row < profile.files.size(); ++row) {
    if (!profile.files[row].text) continue;
    if (const auto frame = ready.find(row); frame != ready.end()) {
      flush();
      file += frame->second;
    } else {
      pieces.emplace_back(*profile.files[row].text);
    }
  }
  flush();
  const uint64_t frames_size = file.size() - header_size;
  std::memcpy(&file[header_size - sizeof frames_size], &frames_size, sizeof frames_size);
  return file;
}

Profile decode_profile(std::string_view bytes, const Path& origin) {
  if (!is_whittle_profile(bytes)) {
    throw bad_input("{} is not a whittle profile; make one with `whittle run -o FILE -- COMMAND`", origin.string());
  }
  const auto truncated = [&] {
    return bad_input("{} is truncated after {} bytes; copy it again or measure again", origin.string(), bytes.size());
  };
  if (bytes.size() < header_size) throw truncated();
  ByteReader reader(bytes.substr(magic.size()));
  const auto version = reader.fixed<uint32_t>();
  if (version > format_version) {
    throw bad_input("{} is in format {}, from a newer whittle; this one reads up to format {}, so upgrade it",
                    origin.string(), version, format_version);
  }
  const auto frames_size = reader.fixed<uint64_t>();
  if (frames_size > reader.left()) throw truncated();
  try {
    if (version == 0) throw MalformedBytes("there is no format 0");
    if (frames_size < reader.left()) throw MalformedBytes("other data follows its end");
    return decode_frames(reader.take(frames_size), version);
  } catch (const UnknownSection& section) {
    throw bad_input("{} is from a newer whittle, and cannot be read without its section {}; upgrade this one",
                    origin.string(), section.name());
  } catch (const MalformedBytes& cause) {
    throw bad_input("{} is damaged ({}); copy it again or measure again", origin.string(), cause.what());
  }
}

}  // namespace whittle
