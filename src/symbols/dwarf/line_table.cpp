#include "symbols/dwarf/line_table.h"

#include <dwarf.h>

#include <utility>

namespace whittle {
namespace {

uint64_t read_offset(ByteReader& reader, bool wide) {
  return wide ? reader.fixed<uint64_t>() : reader.fixed<uint32_t>();
}

struct FormValue {
  std::string_view bytes;
  uint64_t number = 0;
};

FormValue read_form(ByteReader& reader, uint64_t form, bool wide, const LineSections& sections) {
  switch (form) {
    case DW_FORM_string:
      return {reader.until_nul()};
    case DW_FORM_line_strp:
      return {reader_at(sections.line_strings, read_offset(reader, wide)).until_nul()};
    case DW_FORM_strp:
      return {reader_at(sections.strings, read_offset(reader, wide)).until_nul()};
    case DW_FORM_block:
      return {reader.take(reader.leb128())};
    case DW_FORM_data16:
      return {reader.take(16)};
    case DW_FORM_udata:
      return {.number = reader.leb128()};
    case DW_FORM_data1:
      return {.number = reader.byte()};
    case DW_FORM_data2:
      return {.number = reader.fixed<uint16_t>()};
    case DW_FORM_data4:
      return {.number = reader.fixed<uint32_t>()};
    case DW_FORM_data8:
      return {.number = reader.fixed<uint64_t>()};
    default:
      throw MalformedBytes("an unknown form");
  }
}

/// A row of the table of directories, or of files.
struct PathEntry {
  std::string_view name;
  uint64_t directory = 0;
  std::string_view md5;
};

/// In DWARF 5, each table starts with a description of its own columns.
std::vector<PathEntry> read_described_entries(ByteReader& reader, bool wide, const LineSections& sections) {
  std::vector<std::pair<uint64_t, uint64_t>> fields(reader.byte());
  for (auto& [content, form] : fields) {
    content = reader.leb128();
    form = reader.leb128();
  }
  const uint64_t count = reader.leb128();
  if (count > reader.left()) throw MalformedBytes("too many files");
  std::vector<PathEntry> entries(count);
  for (PathEntry& entry : entries) {
    for (const auto& [content, form] : fields) {
      const FormValue value = read_form(reader, form, wide, sections);
      if (content == DW_LNCT_path) entry.name = value.bytes;
      if (content == DW_LNCT_directory_index) entry.directory = value.number;
      if (content == DW_LNCT_MD5) entry.md5 = value.bytes;
    }
  }
  return entries;
}

/// Before DWARF 5, the columns are fixed, an empty name ends the table, and row 0 is implied.
std::vector<PathEntry> read_listed_entries(ByteReader& reader, bool are_files) {
  std::vector<PathEntry> entries(1);
  for (std::string_view name = reader.until_nul(); !name.empty(); name = reader.until_nul()) {
    PathEntry& entry = entries.emplace_back(PathEntry{name});
    if (!are_files) continue;
    entry.directory = reader.leb128();
    reader.leb128();  // The file's time.
    reader.leb128();  // The file's size.
  }
  return entries;
}

/// Gathers rows, keeping the last of those at one address, and orders the sequences that they form.
class RowCollector {
 public:
  RowCollector(const ElfFile& object, size_t files, size_t expected) : object_(object), files_(files) {
    rows_.reserve(expected);
  }

  void add(AddressSpan row) {
    if (row.row >= files_) row = {row.start};
    if (rows_.size() > first_ && rows_.back().start > row.start) throw MalformedBytes("addresses go backwards");
    if (rows_.size() > first_ && rows_.back().start == row.start) rows_.pop_back();
    if (rows_.size() == first_ || rows_.back().row != row.row || rows_.back().line != row.line) rows_.push_back(row);
  }

  void end_sequence(FileAddress address) {
    add({address});
    if (rows_.size() - first_ > 1 && object_.is_code(rows_[first_].start)) {
      sequences_.emplace_back(first_, rows_.size());
    } else {
      rows_.resize(first_);
    }
    first_ = rows_.size();
  }

  std::vector<AddressSpan> finish() && {
    rows_.resize(first_);
    if (std::ranges::is_sorted(rows_, {}, &AddressSpan::start)) return std::move(rows_);
    std::ranges::stable_sort(sequences_, {}, [&](const auto& sequence) { return rows_[sequence.first].start; });
    std::vector<AddressSpan> sorted;
    sorted.reserve(rows_.size());
    for (const auto& [first, end] : sequences_) {
      // Sequences overlap where the linker has folded equal functions into one.
      const bool overlaps = !sorted.empty() && rows_[first].start < sorted.back().start;
      if (!overlaps) sorted.insert(sorted.end(), rows_.data() + first, rows_.data() + end);
    }
    return sorted;
  }

 private:
  const ElfFile& object_;
  size_t files_;
  std::vector<AddressSpan> rows_;
  size_t first_ = 0;  ///< The first row of the sequence that is being read.
  std::vector<std::pair<size_t, size_t>> sequences_;
};

}  // namespace

std::string path_within(std::string_view directory, std::string_view name) {
  if (name.empty() || name.starts_with('/') || directory.empty()) return std::string(name.empty() ? directory : name);
  return std::string(directory).append("/").append(name);
}

LineProgram::LineProgram(const LineSections& sections, uint64_t offset, std::string_view build_directory) {
  ByteReader section = reader_at(sections.line, offset);
  const auto length = section.fixed<uint32_t>();
  const bool wide = length == UINT32_MAX;
  ByteReader unit(section.take(wide ? section.fixed<uint64_t>() : length));
  const auto version = unit.fixed<uint16_t>();
  if (version < 2 || version > 5) throw MalformedBytes("an unknown version");
  if (version == 5) unit.take(2);  // Skips the sizes of an address and of its selector.
  ByteReader header(unit.take(read_offset(unit, wide)));
  program_ = unit.take(unit.left());

  instruction_size_ = header.byte();
  header.take(version >= 4 ? 2 : 1);  // Skips the operations per instruction, and whether rows start as statements.
  line_base_ = header.fixed<int8_t>();
  line_range_ = header.byte();
  if (line_range_ == 0) throw MalformedBytes("a line range of 0");
  operand_counts_ = header.take(header.byte() - 1);

  const auto read_entries = [&](bool are_files) {
    return version == 5 ? read_described_entries(header, wide, sections) : read_listed_entries(header, are_files);
  };
  const std::vector<PathEntry> directories = read_entries(false);
  for (const PathEntry& entry : read_entries(true)) {
    if (entry.directory >= directories.size()) throw MalformedBytes("an unknown directory");
    const std::string_view directory = directories[entry.directory].name;
    const std::string_view base = entry.directory == 0 && !directory.empty() ? "" : build_directory;
    LineFile& file = files_.emplace_back();
    if (!entry.name.empty()) file.path = path_within(path_within(base, directory), entry.name);
    if (entry.md5.size() == 16 && entry.md5.find_first_not_of('\0') != std::string_view::npos) {
      std::memcpy(file.md5.emplace().data(), entry.md5.data(), 16);
    }
  }
}

template <bool WithDiscriminators>
std::vector<AddressSpan> LineProgram::run(const ElfFile& object) const {
  constexpr AddressSpan initial{.row = WithDiscriminators ? 0 : 1, .line = 1};
  const unsigned first_special = operand_counts_.size() + 1;
  RowCollector collector(object, WithDiscriminators ? no_row : files_.size(), program_.size() / 4);
  AddressSpan state = initial;
  const auto advance = [&](uint64_t instructions) { state.start += instructions * instruction_size_; };
  const auto add_row = [&] {
    collector.add(state);
    if (WithDiscriminators) state.row = 0;  // Unlike a file, a discriminator holds for one row only.
  };
  for (ByteReader reader(program_); reader.left() != 0;) {
    const unsigned opcode = reader.byte();
    if (opcode >= first_special) {
      advance((opcode - first_special) / line_range_);
      state.line += line_base_ + (opcode - first_special) % line_range_;
      add_row();
      continue;
    }
    switch (opcode) {
      case 0: {
        ByteReader operands(reader.take(reader.leb128()));
        const uint8_t extended = operands.left() == 0 ? 0 : operands.byte();
        if (extended == DW_LNE_set_address) state.start = FileAddress{read_offset(operands, operands.left() == 8)};
        if (WithDiscriminators && extended == DW_LNE_set_discriminator) state.row = operands.leb128();
        // Some linkers mark discarded code with one of the two highest addresses, from which the next row would wrap.
        if (state.start >= highest_address - 1) state.start = FileAddress::unknown;
        if (extended == DW_LNE_end_sequence) {
          collector.end_sequence(state.start);
          state = initial;
        }
        break;
      }
      case DW_LNS_copy:
        add_row();
        break;
      case DW_LNS_advance_pc:
        advance(reader.leb128());
        break;
      case DW_LNS_advance_line:
        state.line += static_cast<uint32_t>(reader.signed_leb128());
        break;
      case DW_LNS_set_file:
        if (const uint64_t file = reader.leb128(); !WithDiscriminators) state.row = file;
        break;
      case DW_LNS_const_add_pc:
        advance((255 - first_special) / line_range_);
        break;
      case DW_LNS_fixed_advance_pc:
        state.start += reader.fixed<uint16_t>();
        break;
      default:
        for (uint8_t left = operand_counts_[opcode - 1]; left > 0; --left) reader.leb128();
    }
  }
  return std::move(collector).finish();
}

std::vector<AddressSpan> LineProgram::rows(const ElfFile& object) const { return run<false>(object); }

std::vector<AddressSpan> LineProgram::rows_with_discriminators(const ElfFile& object) const {
  return run<true>(object);
}

}  // namespace whittle
