#include "formats/pprof_writer.h"

#include <absl/container/flat_hash_map.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/text.h"

namespace whittle {
namespace {

/// Foreign files do not state the units of their events.
constexpr std::string_view foreign_event_unit = "count";

// The field numbers of pprof's profile.proto.
struct ProfileField {
  enum : uint8_t { sample_type = 1, sample, mapping, location, function, string_table, default_sample_type = 14 };
};
struct ValueTypeField {
  enum : uint8_t { type = 1, unit };
};
struct SampleField {
  enum : uint8_t { location_id = 1, value };
};
struct MappingField {
  enum : uint8_t {
    id = 1,
    memory_limit = 3,
    filename = 5,
    build_id,
    has_functions,
    has_filenames,
    has_lines,
    has_inlining
  };
};
struct LocationField {
  enum : uint8_t { id = 1, mapping_id, address, line };
};
struct LineField {
  enum : uint8_t { function_id = 1, line };
};
struct FunctionField {
  enum : uint8_t { id = 1, name, filename = 4, start_line };
};

/// A protocol buffer, as it goes on the wire.
class Message {
 public:
  Message& number(unsigned field, uint64_t value) {
    append_leb128(wire_, field << 3);
    append_leb128(wire_, value);
    return *this;
  }
  Message& bytes(unsigned field, std::string_view value) {
    constexpr unsigned length_delimited = 2;
    append_leb128(wire_, field << 3 | length_delimited);
    append_leb128(wire_, value.size());
    wire_ += value;
    return *this;
  }
  Message& message(unsigned field, const Message& value) { return bytes(field, value.wire_); }
  Message& numbers(unsigned field, const auto& values) {
    std::string packed;
    for (const auto value : values) append_leb128(packed, static_cast<uint64_t>(value));
    return bytes(field, packed);
  }
  [[nodiscard]] std::string_view wire() const { return wire_; }

 private:
  std::string wire_;
};

std::string gzipped(std::string_view bytes) {
  constexpr int window_bits_with_gzip_header = 15 + 16;
  constexpr int default_memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits_with_gzip_header, default_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string result;
  std::array<char, 1 << 16> chunk{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    const size_t offered = std::min<size_t>(bytes.size(), 1 << 30);  // zlib's sizes have only 32 bits.
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    status = deflate(&stream, offered == bytes.size() ? Z_FINISH : Z_NO_FLUSH);
    bytes.remove_prefix(offered - stream.avail_in);
    result.append(chunk.data(), chunk.size() - stream.avail_out);
  }
  deflateEnd(&stream);
  return result;
}

class PprofWriter {
 public:
  PprofWriter(const Profile& profile, size_t shown_event) : profile_(profile) {
    string_id("");
    for (const std::string& event : profile.events) {
      const EventRow* const row = find_event_row(event);
      Message type;
      type.number(ValueTypeField::type, string_id(event));
      type.number(ValueTypeField::unit, string_id(std::string(row != nullptr ? row->unit : foreign_event_unit)));
      out_.message(ProfileField::sample_type, type);
    }
    out_.number(ProfileField::default_sample_type, string_id(profile.events[shown_event]));
    for (Index object = 0; object < profile.objects.size(); ++object) add_mapping(object);
  }

  void add_instructions() {
    for (Index index = 0; index < profile_.sites.size(); ++index) {
      const Site& site = profile_.sites[index];
      Message location = start_location(index, site.object).number(LocationField::address, value(site.address));
      for (Index frame = site.frame; frame != no_index; frame = profile_.frames[frame].inlined_into) {
        add_line(location, profile_.frames[frame].function, profile_.frames[frame].file, profile_.frames[frame].line);
      }
      out_.message(ProfileField::location, location);
      add_sample({index}, profile_.site_costs[index]);
    }
  }

  void add_stacks(const StackTree& stacks) {
    for (Index index = 0; index < profile_.functions.size(); ++index) {
      const Function& function = profile_.functions[index];
      Message location = start_location(index, function.object);
      add_line(location, index, function.file, function.line);
      out_.message(ProfileField::location, location);
    }
    for (Index node = 0; node < stacks.nodes.size(); ++node) {
      if (!std::ranges::all_of(stacks.self[node], std::logical_not()))
        add_sample(stacks.stack(node), stacks.self[node]);
    }
  }

  [[nodiscard]] std::string finish() const { return gzipped(out_.wire()); }

 private:
  /// pprof counts from 1 and means none by 0, which is where `no_index` wraps to.
  static Index id_of(Index index) { return index + 1; }

  uint64_t string_id(const std::string& text) {
    const auto [entry, added] = string_ids_.try_emplace(text, string_ids_.size());
    if (added) out_.bytes(ProfileField::string_table, valid_utf8(text));
    return entry->second;
  }

  void add_mapping(Index object) {
    Message mapping;
    mapping.number(MappingField::id, id_of(object))
        .number(MappingField::memory_limit, INT64_MAX)
        .number(MappingField::filename, string_id(profile_.objects[object].path))
        .number(MappingField::build_id, string_id(profile_.objects[object].build_id));
    // Without these flags, pprof would look for the binary and name the addresses again.
    for (const auto known : {MappingField::has_functions, MappingField::has_filenames, MappingField::has_lines,
                             MappingField::has_inlining}) {
      mapping.number(known, 1);
    }
    out_.message(ProfileField::mapping, mapping);
  }

  static Message start_location(Index index, Index object) {
    return Message().number(LocationField::id, id_of(index)).number(LocationField::mapping_id, id_of(object));
  }

  /// A line's file is its function's, so a function that spans files is listed once for each.
  void add_line(Message& location, Index function, Index file, uint32_t line) {
    const auto [entry, added] = function_ids_.try_emplace({function, file}, function_ids_.size() + 1);
    if (added) {
      Message described;
      described.number(FunctionField::id, entry->second)
          .number(FunctionField::name, string_id(profile_.functions[function].name))
          .number(FunctionField::start_line, profile_.functions[function].line);
      if (file != no_index) described.number(FunctionField::filename, string_id(profile_.files[file].path));
      out_.message(ProfileField::function, described);
    }
    location.message(LocationField::line,
                     Message().number(LineField::function_id, entry->second).number(LineField::line, line));
  }

  void add_sample(std::vector<Index> locations, std::span<const Count> costs) {
    std::ranges::transform(locations, locations.begin(), id_of);
    out_.message(ProfileField::sample,
                 Message().numbers(SampleField::location_id, locations).numbers(SampleField::value, costs));
  }

  const Profile& profile_;
  Message out_;
  absl::flat_hash_map<std::string, uint64_t> string_ids_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> function_ids_;
};

}  // namespace

std::string pprof_bytes(const Profile& profile, const StackTree* stacks, size_t shown_event) {
  PprofWriter writer(profile, shown_event);
  if (stacks != nullptr) {
    writer.add_stacks(*stacks);
  } else {
    writer.add_instructions();
  }
  return writer.finish();
}

}  // namespace whittle
