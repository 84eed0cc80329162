#include "symbols/dwarf/debug_info.h"

#include <dwarf.h>
#include <libdeflate.h>
#include <zstd.h>

#include <future>

#include "base/huge_pages.h"
#include "symbols/dwarf/attributes.h"
#include "symbols/dwarf/scope_reader.h"
#include "symbols/elf/debug_file.h"

namespace whittle {
namespace {

constexpr uint32_t zstd_compression = 2;  // ELFCOMPRESS_ZSTD, which libelf knows only from 0.189.
constexpr uint64_t max_section_size = uint64_t{8} << 30;
/// A line program of this many bytes is worth reading in a thread of its own.
constexpr size_t long_line_program = 64 << 10;

bool is_unused_debug_section(std::string_view name) {
  constexpr std::array<std::string_view, 11> unused{"loc",          "loclists",     "frame",    "macro",
                                                    "macinfo",      "aranges",      "pubnames", "pubtypes",
                                                    "gnu_pubnames", "gnu_pubtypes", "names"};
  const bool debug = name.starts_with(".debug_") || name.starts_with(".zdebug_");
  return debug && std::ranges::find(unused, name.substr(name.find('_') + 1)) != unused.end();
}

/// Whether `packed` gave exactly enough to fill `plain`.
bool decompress(uint32_t method, std::string_view packed, std::span<char> plain) {
  if (method == zstd_compression) {
    return ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size()) == plain.size();
  }
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return method == ELFCOMPRESS_ZLIB && inflater &&
         libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), plain.data(), plain.size(),
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

Optimised optimisation_of(std::string_view producer, const UnitScopes& scopes) {
  const auto verdict = [](bool optimised) { return optimised ? Optimised::yes : Optimised::no; };
  if (producer.starts_with("Go ")) return verdict(producer.find(" -N") == std::string_view::npos);
  if (const size_t level = producer.rfind(" -O"); level != std::string_view::npos) {
    return verdict(!producer.substr(level).starts_with(" -O0"));
  }
  // GCC records its options, so if it lists some and -O is not among them, it did not optimise.
  if (producer.starts_with("GNU ") && producer.find(" -") != std::string_view::npos) return Optimised::no;
  if (producer.find("clang version") != std::string_view::npos && !scopes.scopes.empty()) {
    return verdict(scopes.describes_calls);
  }
  return Optimised::unknown;
}

}  // namespace

DebugInfo::DebugInfo(const ElfFile& object, const ElfFile& holder, const std::optional<ElfFile>& supplement)
    : object_(object), split_units_(object, holder), was_given_supplement_(supplement.has_value()) {
  for (const ElfSection& section : holder.sections()) prepare_section(section);
  dwarf_.reset(dwarf_begin_elf(holder.handle(), DWARF_C_READ, nullptr));
  if (!dwarf_) return;
  const auto bytes = [&](std::string_view name) {  // By now libdw has decompressed the sections in place.
    const ElfSection* section = holder.debug_section(name);
    return section == nullptr ? std::string_view() : section->bytes();
  };
  line_sections_ = {bytes("line"), bytes("line_str"), bytes("str")};
  Dwarf* shared = supplement ? open_supplement(*supplement) : nullptr;
  if (shared != nullptr) dwarf_setalt(dwarf_.get(), shared);
  lacks_supplement_ = shared == nullptr && has_supplement(holder);
}

Dwarf* DebugInfo::open_supplement(const ElfFile& supplement) {
  for (const ElfSection& section : supplement.sections()) prepare_section(section);
  const ElfSection* strings = supplement.debug_section("str");
  if (strings != nullptr && supplement.debug_section("info") == nullptr) {
    // Where programs share nothing else, dwz leaves only strings. libdw refuses a file with no more than that.
    const std::vector<NamedBytes> sections{{".debug_str", strings->uncompressed_bytes()}, {".debug_frame", "unread"}};
    return supplement_of_strings_.emplace(sections).handle();
  }
  supplement_.reset(dwarf_begin_elf(supplement.handle(), DWARF_C_READ, nullptr));
  return supplement_.get();
}

/// Hides a section that we never read, which libdw would decompress all the same. Decompresses the others, since libdw
/// cannot do that for Zstandard, and is slow for zlib. Hides the link to a supplement, which libdw would follow to a
/// file of any build.
void DebugInfo::prepare_section(const ElfSection& section) {
  GElf_Shdr header = section.header;
  GElf_Chdr compression{};
  if (is_unused_debug_section(section.name) || section.name == ".gnu_debugaltlink") {
    header.sh_type = SHT_NOBITS;
  } else if (gelf_getchdr(section.handle, &compression) != nullptr &&
             (compression.ch_type == zstd_compression || section.name.starts_with(".debug_"))) {
    const std::string_view frames = section.bytes().substr(gelf_fsize(object_.handle(), ELF_T_CHDR, 1, EV_CURRENT));
    const uint64_t capacity = std::min(compression.ch_size, max_section_size);
    char* plain = decompressed_.emplace_back(new (std::nothrow) char[capacity]).get();
    if (plain == nullptr) return;
    ask_for_huge_pages({plain, capacity});
    if (!decompress(compression.ch_type, frames, {plain, capacity})) return;
    if (!replace_section_bytes(section.handle, {plain, capacity})) return;
    header.sh_size = capacity;
    header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  } else {
    return;
  }
  gelf_update_shdr(section.handle, &header);
}

BuiltTable DebugInfo::build_index() {
  std::vector<uint64_t> offsets;
  std::vector<uint32_t> split_units;
  std::vector<AddressRange> ranges;
  bool whole = true;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  uint8_t type = 0;
  const auto next_unit = [&] { return dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, &type, &die, nullptr); };
  int status = next_unit();
  for (; status == 0; status = next_unit()) {
    whole &= die.addr != nullptr && dwarf_tag(&die) != DW_TAG_invalid;
    if (die.addr == nullptr || (type != DW_UT_compile && type != DW_UT_skeleton)) continue;
    // Several units may claim an inline function. The linker kept the copy of the first, so earlier units rank higher.
    const auto row = static_cast<uint32_t>(offsets.size());
    whole &= add_code_ranges(die, object_, row, UINT32_MAX - row, ranges);
    offsets.push_back(dwarf_dieoffset(&die));
    if (type == DW_UT_skeleton) split_units.push_back(row);
  }
  whole &= status > 0 && !offsets.empty();  // libdw gives 1 after the last unit, and -1 for damage.
  return {pack(offsets, split_units, flatten(std::move(ranges))), whole ? DebugProblem::none : DebugProblem::damaged,
          whole};
}

BuiltTable DebugInfo::build_unit(uint64_t offset) {
  Dwarf_Die unit{};
  uint8_t type = 0;
  bool damaged = dwarf_offdie(dwarf_.get(), offset, &unit) == nullptr ||
                 dwarf_cu_info(unit.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr) != 0;
  const bool is_split = type == DW_UT_skeleton;
  const std::optional<Dwarf_Die> split = is_split ? split_units_.find(unit) : std::nullopt;
  const Dwarf_Die full = split.value_or(unit);
  const std::string_view directory = damaged ? "" : string_attribute(unit, DW_AT_comp_dir);

  StringPool strings;
  std::vector<UnitFile> files;
  std::future<std::vector<AddressSpan>> reading_lines;
  Dwarf_Attribute attribute;
  try {
    if (Dwarf_Word start = 0;
        !damaged && dwarf_formudata(dwarf_attr(&unit, DW_AT_stmt_list, &attribute), &start) == 0) {
      LineProgram program(line_sections_, start, directory);
      for (const LineFile& file : program.files()) {
        files.push_back({strings.add(file.path), file.md5 ? 1U : 0U, file.md5.value_or(UnitFile().md5)});
      }
      const auto policy = program.size() > long_line_program ? std::launch::async : std::launch::deferred;
      reading_lines = std::async(policy, [this, program = std::move(program)] { return program.rows(object_); });
    }
  } catch (const MalformedBytes&) {
    damaged = true;
  }
  const UnitScopes scopes = unit.addr == nullptr ? UnitScopes() : read_scopes(full, object_, strings, files);
  std::vector<AddressSpan> lines;
  try {
    if (reading_lines.valid()) lines = reading_lines.get();
  } catch (const MalformedBytes&) {
    damaged = true;
  }

  const std::string_view producer = unit.addr == nullptr ? "" : string_attribute(full, DW_AT_producer);
  const std::string source = unit.addr == nullptr ? "" : path_within(directory, string_attribute(full, DW_AT_name));
  const std::array facts{UnitFacts{strings.add(producer), strings.add(directory), strings.add(source),
                                   optimisation_of(producer, scopes), lacks_supplement_ ? 1U : 0U}};
  BuiltTable table{pack(facts, files, scopes.functions, scopes.scopes, scopes.spans, lines, strings.characters)};
  if (damaged || scopes.damaged) table.problem = DebugProblem::damaged;
  if (lacks_supplement_ || (is_split && !split)) table.problem = DebugProblem::missing_part;
  // That a supplement was not found is part of the cache's key, but that one could not be opened is not.
  table.cacheable = !damaged && !scopes.damaged && !is_split && !(lacks_supplement_ && was_given_supplement_);
  return table;
}

}  // namespace whittle
