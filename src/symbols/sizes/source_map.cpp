#include "symbols/sizes/source_map.h"

#include <dwarf.h>

#include <algorithm>
#include <map>

#include "symbols/dwarf/attributes.h"

namespace whittle {
namespace {

std::string_view source_in(const auto& variables, auto place) {
  const auto found = variables.find(place);
  return found == variables.end() ? std::string_view() : *found->second;
}

}  // namespace

SourceMap::SourceMap(Dwarf* dwarf, SplitUnits& split_units, bool relocatable) : relocatable_(relocatable) {
  if (dwarf == nullptr) return;
  Dwarf_Die unit;
  uint8_t kind = 0;
  Dwarf_CU* at = nullptr;
  while (dwarf_get_units(dwarf, at, &at, nullptr, &kind, &unit, nullptr) == 0) {
    if (kind != DW_UT_compile && kind != DW_UT_skeleton) continue;
    Dwarf_Attribute attribute;
    const char* directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    directory_ = directory != nullptr ? directory : "";
    path_by_spelling_.clear();
    const std::optional<Dwarf_Die> split = kind == DW_UT_skeleton ? split_units.find(unit) : std::nullopt;
    lacks_split_unit_ = lacks_split_unit_ || (kind == DW_UT_skeleton && !split);
    Dwarf_Die full = split.value_or(unit);
    unit_ = full.cu;
    unit_with_lines_ = unit;
    main_file_ = dwarf_diename(&full);
    if (main_file_ != nullptr) roots_.insert({*full_path(main_file_), (directory_ / "").lexically_normal()});
    read_code(unit);
    read_variables(full);
  }
  std::ranges::stable_sort(code_, {}, &SourceExtent::start);
}

void SourceMap::divide_code(FileAddress start, FileAddress end, const PieceVisitor& visit) const {
  auto extent = std::ranges::upper_bound(code_, start, {}, &SourceExtent::start);
  if (extent != code_.begin()) --extent;
  for (; extent != code_.end() && extent->start < end; ++extent) {
    const FileAddress from = std::max(start, extent->start);
    const FileAddress to = std::min(end, extent->end);
    if (from >= to) continue;
    if (start < from) visit(from - start, "");
    visit(to - from, *extent->source);
    start = to;
  }
  if (start < end) visit(end - start, "");
}

std::string_view SourceMap::variable_at(FileAddress address) const { return source_in(variables_, address); }

std::string_view SourceMap::thread_variable_at(uint64_t offset, FileAddress initial_value) const {
  // In an object file the offsets are not yet known, but all its variables belong to its one unit, which is filed under
  // 0.
  const std::string_view source = source_in(thread_variables_, relocatable_ ? 0 : offset);
  return source.empty() ? source_in(thread_variables_, value(initial_value)) : source;
}

const std::string* SourceMap::full_path(const char* spelling) {
  const std::string*& path = path_by_spelling_[spelling];
  // A unit's files already start with its directory, and that may be relative, as in Debian's builds.
  const bool whole = std::string_view(spelling).starts_with(directory_.native() + '/');
  if (path == nullptr)
    path = &*paths_.insert((whole ? Path(spelling) : directory_ / spelling).lexically_normal()).first;
  return path;
}

void SourceMap::read_code(Dwarf_Die& unit) {
  // The linker leaves the lines of discarded functions at address 0, from where they can reach into real code.
  std::map<uint64_t, uint64_t> start_by_end;
  Dwarf_Addr base = 0;
  Dwarf_Addr low = 0;
  Dwarf_Addr high = 0;
  const auto read_range = [&](ptrdiff_t at) { return dwarf_ranges(&unit, at, &base, &low, &high); };
  for (ptrdiff_t next = read_range(0); next > 0; next = read_range(next)) {
    if (low > 1 && low < high) start_by_end[high] = low;
  }
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return;
  for (size_t index = 0; index + 1 < count; ++index) {
    Dwarf_Line* line = dwarf_onesrcline(lines, index);
    bool ends_sequence = false;
    dwarf_lineendsequence(line, &ends_sequence);
    dwarf_lineaddr(line, &low);
    dwarf_lineaddr(dwarf_onesrcline(lines, index + 1), &high);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    const auto range = start_by_end.upper_bound(low);
    if (ends_sequence || low >= high || file == nullptr || range == start_by_end.end() || low < range->second) continue;
    const SourceExtent extent{FileAddress{low}, FileAddress{std::min(high, range->first)}, full_path(file)};
    if (!code_.empty() && code_.back().end == extent.start && code_.back().source == extent.source) {
      code_.back().end = extent.end;
    } else {
      code_.push_back(extent);
    }
  }
}

void SourceMap::read_variables(const Dwarf_Die& unit) {
  for (std::vector<Dwarf_Die> scopes{unit}; !scopes.empty();) {
    Dwarf_Die entry = scopes.back();
    scopes.pop_back();
    for (int end = dwarf_child(&entry, &entry); end == 0; end = dwarf_siblingof(&entry, &entry)) {
      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_variable) read_variable(entry);
      // dwz moves a thread-local variable to a shared unit if another program has it at the same offset.
      const std::optional<Dwarf_Die> shared =
          tag == DW_TAG_imported_unit ? referred(entry, DW_AT_import) : std::nullopt;
      if (shared && imported_.insert(shared->addr).second) scopes.push_back(*shared);
      if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) scopes.push_back(entry);
    }
  }
}

/// Null if that is the unit's main file, or is not known.
const char* SourceMap::defining_file(const Dwarf_Die& variable) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(inherited_attribute(variable, DW_AT_decl_file, attribute), &number) != 0 || number == 0) {
    return nullptr;
  }
  // The number is one of the unit that has the attribute, and dwz may have moved that to another.
  Dwarf_Die unit = unit_with_lines_;
  if (attribute.cu != unit_) dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  Dwarf_Files* files = nullptr;
  return dwarf_getsrcfiles(&unit, &files, nullptr) == 0 ? dwarf_filesrc(files, number, nullptr, nullptr) : nullptr;
}

void SourceMap::read_variable(Dwarf_Die& variable) {
  Dwarf_Attribute location;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&variable, DW_AT_location, &location), &steps, &count) != 0 || count == 0) return;
  const bool per_thread =
      count == 2 && (steps[1].atom == DW_OP_form_tls_address || steps[1].atom == DW_OP_GNU_push_tls_address);
  Dwarf_Addr place = steps->number;
  const bool is_indexed_address = steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index;
  if (is_indexed_address || steps->atom == DW_OP_constx || steps->atom == DW_OP_GNU_const_index) {
    Dwarf_Attribute indexed;
    if (dwarf_getlocation_attr(&location, steps, &indexed) != 0) return;
    if (dwarf_formaddr(&indexed, &place) != 0 && dwarf_formudata(&indexed, &place) != 0) return;
  }
  if (!per_thread && (count != 1 || (steps->atom != DW_OP_addr && !is_indexed_address))) return;
  const char* file = defining_file(variable);
  if (file == nullptr || (per_thread && relocatable_)) file = main_file_;
  if (file == nullptr) return;
  if (per_thread) {
    thread_variables_.try_emplace(place, full_path(file));
  } else {
    variables_.try_emplace(FileAddress{place}, full_path(file));
  }
}

}  // namespace whittle
