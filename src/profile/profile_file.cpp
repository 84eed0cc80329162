#include "profile/profile_file.h"

#include <zstd.h>

#include <memory>

#include "base/bytes.h"
#include "base/error.h"
#include "profile/tables.h"

namespace whittle {
namespace {

constexpr std::string_view magic("WHITTLE\0", 8);
constexpr uint32_t format_version = 1;
constexpr size_t header_size = magic.size() + sizeof(uint32_t) + sizeof(uint64_t);
constexpr uint64_t max_content_size = uint64_t{4} << 30;
/// Below this, starting threads costs more than they save.
constexpr size_t parallel_size = size_t{1} << 20;

size_t checked_zstd(size_t result) {
  if (ZSTD_isError(result) != 0) throw could_not_measure("cannot compress the profile: {}", ZSTD_getErrorName(result));
  return result;
}

/// The header, then `pieces` as one frame.
std::string compress_pieces(const std::vector<std::string_view>& pieces) {
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  if (size > max_content_size)
    throw could_not_measure("the profile would exceed 4 GiB; try --no-source, or no --calls");

  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  if (size >= parallel_size) {  // A libzstd without threads refuses these, and compresses all the same.
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_nbWorkers, 2);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_jobSize, parallel_size / 2);
  }
  ZSTD_CCtx_setPledgedSrcSize(context.get(), size);

  const size_t capacity = ZSTD_compressBound(size);
  const auto frame = std::make_unique_for_overwrite<char[]>(capacity);
  ZSTD_outBuffer output{frame.get(), capacity, 0};
  for (const std::string_view piece : pieces) {
    ZSTD_inBuffer input{piece.data(), piece.size(), 0};
    while (input.pos < input.size) checked_zstd(ZSTD_compressStream2(context.get(), &output, &input, ZSTD_e_continue));
  }
  while (checked_zstd(ZSTD_endStream(context.get(), &output)) != 0) {
  }

  std::string file(magic);
  append_fixed(file, format_version);
  append_fixed(file, uint64_t{output.pos});
  return file.append(frame.get(), output.pos);
}

Profile decode_frame(std::string_view frame) {
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_content_size) throw MalformedBytes("it does not state a size within the limit of 4 GiB");
  const auto content = std::make_unique_for_overwrite<char[]>(size);
  const size_t result = ZSTD_decompress(content.get(), size, frame.data(), frame.size());
  if (ZSTD_isError(result) != 0) throw MalformedBytes(ZSTD_getErrorName(result));
  return decode_tables({content.get(), result});
}

}  // namespace

bool is_whittle_profile(std::string_view bytes) {
  return bytes.starts_with(magic) || (!bytes.empty() && magic.starts_with(bytes));
}

std::string encode_profile(const Profile& profile) {
  const std::string tables = encode_tables(profile);
  std::vector<std::string_view> pieces{tables};
  for (const SourceFile& file : profile.files) {
    if (file.text) pieces.emplace_back(*file.text);
  }
  return compress_pieces(pieces);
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
  const auto frame_size = reader.fixed<uint64_t>();
  if (frame_size > reader.left()) throw truncated();
  try {
    if (version == 0) throw MalformedBytes("there is no format 0");
    if (frame_size < reader.left()) throw MalformedBytes("other data follows its end");
    return decode_frame(reader.take(frame_size));
  } catch (const MalformedBytes& cause) {
    throw bad_input("{} is damaged ({}); copy it again or measure again", origin.string(), cause.what());
  }
}

}  // namespace whittle
