#include "symbols/dwarf/split_units.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <array>
#include <set>

#include "base/bytes.h"
#include "symbols/dwarf/attributes.h"
#include "symbols/dwarf/dwarf_package.h"
#include "symbols/dwarf/dwo_file.h"
#include "symbols/elf/debug_file.h"

namespace whittle {
namespace {

struct UnitHeader {
  Dwarf_Half version = 0;
  uint64_t id = 0;
  uint8_t address_size = 0;
};

UnitHeader header_of(const Dwarf_Die& unit) {
  UnitHeader header;
  dwarf_cu_info(unit.cu, &header.version, nullptr, nullptr, nullptr, &header.id, &header.address_size, nullptr);
  return header;
}

/// libdw checks that the unit in the file has the skeleton's ID.
std::optional<Dwarf_Die> joined_by_libdw(Dwarf_CU* skeleton) {
  Dwarf_Die split{};
  dwarf_cu_info(skeleton, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  return split.addr == nullptr ? std::nullopt : std::optional(split);
}

/// The bytes of `.debug_NAME` beside a skeleton, as libdw has them: decompressed, and relocated in an object file.
std::string_view section_beside(const Dwarf_Die& skeleton, std::string_view name) {
  Elf* const elf = dwarf_getelf(dwarf_cu_getdwarf(skeleton.cu));
  for (const ElfSection& section : list_sections(elf)) {
    if (section.is_debug_section(name)) return section.bytes();
  }
  return {};
}

/// Writes a unit with the attributes of `skeleton` that its other half depends on, and with `file` as that half's name.
void write_skeleton(Dwarf_Die& skeleton, const Path& file, std::string& info, std::string& abbreviations) {
  constexpr uint8_t abbreviation_code = 1;
  constexpr uint32_t abbreviations_offset = 0;
  const UnitHeader header = header_of(skeleton);
  const bool is_standard = header.version >= 5;
  std::string unit;
  append_fixed(unit, header.version);
  if (is_standard) {
    append_fixed(unit, std::array<uint8_t, 2>{DW_UT_skeleton, header.address_size});
    append_fixed(unit, abbreviations_offset);
    append_fixed(unit, header.id);
  } else {
    append_fixed(unit, abbreviations_offset);
    append_fixed(unit, header.address_size);
  }
  append_fixed(unit, abbreviation_code);
  append_fixed(abbreviations, abbreviation_code);
  append_leb128(abbreviations, is_standard ? DW_TAG_skeleton_unit : DW_TAG_compile_unit);
  append_leb128(abbreviations, DW_CHILDREN_no);
  const auto declare = [&](unsigned name, unsigned form) {
    append_leb128(abbreviations, name);
    append_leb128(abbreviations, form);
  };

  declare(is_standard ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, DW_FORM_string);
  unit.append(file.native()) += '\0';
  if (!is_standard) {
    declare(DW_AT_GNU_dwo_id, DW_FORM_data8);
    append_fixed(unit, header.id);
  }
  if (Dwarf_Addr base = 0; dwarf_lowpc(&skeleton, &base) == 0) {
    declare(DW_AT_low_pc, DW_FORM_addr);
    unit.append(reinterpret_cast<const char*>(&base), std::min<size_t>(header.address_size, sizeof base));
  }
  for (const unsigned name : {DW_AT_addr_base, DW_AT_GNU_addr_base, DW_AT_GNU_ranges_base}) {
    Dwarf_Attribute attribute;
    if (Dwarf_Word offset = 0; dwarf_formudata(dwarf_attr(&skeleton, name, &attribute), &offset) == 0) {
      declare(name, DW_FORM_sec_offset);
      append_fixed(unit, static_cast<uint32_t>(offset));
    }
  }
  declare(0, 0);
  abbreviations += '\0';
  append_fixed(info, static_cast<uint32_t>(unit.size()));
  info += unit;
}

}  // namespace

std::optional<Dwarf_Die> SplitUnits::find(Dwarf_Die& skeleton) {
  if (const std::optional<Dwarf_Die> split = joined_by_libdw(skeleton.cu)) return split;
  for (const ElfFile& package : packages()) {
    const std::optional<std::string> image = extract_unit(package, header_of(skeleton).id);
    if (!image) continue;
    if (const auto split = read_from_image(*image, skeleton)) return split;
  }
  Path name = string_attribute(skeleton, DW_AT_dwo_name);
  if (name.empty()) name = string_attribute(skeleton, DW_AT_GNU_dwo_name);
  const Path as_built = string_attribute(skeleton, DW_AT_comp_dir) / name;
  std::set<Path> tried;
  for (const Path& folder : folders()) {
    for (const Path& path : {folder / as_built, folder / name, folder / name.filename()}) {
      const std::optional<ElfFile> file = tried.insert(path).second ? ElfFile::open(path) : std::nullopt;
      if (!file) continue;
      std::error_code error;
      if (const auto split = read_from(std::filesystem::absolute(path, error), skeleton)) return split;
      if (const auto split = read_from_image(as_plain_dwo_file(*file), skeleton)) return split;
    }
  }
  return std::nullopt;
}

std::optional<Dwarf_Die> SplitUnits::read_from_image(std::string_view image, Dwarf_Die& skeleton) {
  const Descriptor file = memory_file_with(image);
  return read_from(fmt::format("/proc/self/fd/{}", file.get()), skeleton);
}

std::optional<Dwarf_Die> SplitUnits::read_from(const Path& file, Dwarf_Die& skeleton) {
  StandIn& stand_in = stand_ins_.emplace_back();
  write_skeleton(skeleton, file, stand_in.info, stand_in.abbreviations);
  const auto bytes = [&](std::string_view name) { return section_beside(skeleton, name); };
  const DwarfInMemory& dwarf = stand_in.dwarf.emplace(std::vector<NamedBytes>{{".debug_info", stand_in.info},
                                                                              {".debug_abbrev", stand_in.abbreviations},
                                                                              {".debug_addr", bytes("addr")},
                                                                              {".debug_ranges", bytes("ranges")},
                                                                              {".debug_rnglists", bytes("rnglists")}});
  Dwarf_CU* unit = nullptr;
  const bool is_read = dwarf_get_units(dwarf.handle(), nullptr, &unit, nullptr, nullptr, nullptr, nullptr) == 0;
  const std::optional<Dwarf_Die> split = is_read ? joined_by_libdw(unit) : std::nullopt;
  if (!split) stand_ins_.pop_back();
  return split;
}

std::vector<Path> SplitUnits::folders() const {
  std::vector<Path> all{"."};
  if (object_ != nullptr) all.insert(all.begin(), {object_->path().parent_path(), holder_->path().parent_path()});
  for (Path& root : debug_roots()) all.push_back(std::move(root));
  return all;
}

const std::vector<ElfFile>& SplitUnits::packages() {
  if (packages_) return *packages_;
  packages_.emplace();
  if (object_ == nullptr) return *packages_;
  std::set<Path> paths{holder_->path().string() + ".dwp"};
  for (const Path& folder : folders()) paths.insert(folder / (object_->path().filename().string() + ".dwp"));
  for (const Path& path : paths) {
    if (std::optional<ElfFile> package = ElfFile::open(path)) packages_->push_back(std::move(*package));
  }
  return *packages_;
}

}  // namespace whittle
