#include "symbols/scope_reader.h"

#include <absl/container/flat_hash_map.h>
#include <dwarf.h>

#include "symbols/line_table.h"

namespace whittle {
namespace {

/// Far above any compiler's nesting; deeper entries are damage.
constexpr size_t max_entry_depth = 2000;

uint64_t number_of(Dwarf_Attribute* attribute, uint64_t otherwise) {
  Dwarf_Word value = 0;
  return attribute != nullptr && dwarf_formudata(attribute, &value) == 0 ? value : otherwise;
}

/// Follows references of one kind, for as many steps as a compiler takes.
Dwarf_Die last_referred(Dwarf_Die die, unsigned reference) {
  Dwarf_Attribute attribute;
  Dwarf_Die next;
  for (int step = 0; step < 8 && dwarf_formref_die(dwarf_attr(&die, reference, &attribute), &next) != nullptr; ++step) {
    die = next;
  }
  return die;
}

class ScopeReader {
 public:
  ScopeReader(Dwarf_Die unit, const ElfFile& object, StringPool& strings, std::vector<UnitFile>& files)
      : unit_(unit), object_(object), strings_(strings), files_(files), own_files_(files.size()) {
    const int language = dwarf_srclang(&unit_);
    types_hold_code_ = language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
                       language != DW_LANG_C11 && language != DW_LANG_Go;
  }

  UnitScopes read() && {
    visit_children(unit_, {});
    for (size_t function = 0; function < origins_.size(); ++function)
      describe(origins_[function], result_.functions[function]);
    result_.spans = flatten(std::move(ranges_));
    return std::move(result_);
  }

 private:
  struct Context {
    uint32_t scope = no_row;
    uint32_t container = no_row;
    uint32_t depth = 0;
  };

  /// A namespace or a type.
  struct Container {
    Dwarf_Die die;
    uint32_t parent;
  };

  void visit_children(Dwarf_Die& parent, Context context) {
    Dwarf_Die die;
    int status = ++context.depth > max_entry_depth ? -1 : dwarf_child(&parent, &die);
    for (; status == 0; status = dwarf_siblingof(&die, &die)) visit(die, context);
    result_.damaged |= status < 0;
  }

  void visit(Dwarf_Die& die, Context context) {
    switch (dwarf_tag(&die)) {
      case DW_TAG_subprogram:
        if (context.container != no_row) container_of_.emplace_back(die.addr, context.container);
        context.scope = add_scope(die, no_row, context.depth);
        // A function with no code of its own can still hold a lambda or a local class that has some.
        if (context.scope == no_row && dwarf_hasattr(&die, DW_AT_declaration) != 0) return;
        return visit_children(die, context);
      case DW_TAG_inlined_subroutine:
        if (context.scope != no_row) context.scope = add_scope(die, context.scope, context.depth);
        if (context.scope != no_row) visit_children(die, context);
        return;
      case DW_TAG_lexical_block:
      case DW_TAG_try_block:
      case DW_TAG_catch_block:
        return visit_children(die, context);
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type:
        if (!types_hold_code_) return;
        containers_.push_back({die, context.container});
        return visit_children(die, {no_row, static_cast<uint32_t>(containers_.size() - 1), context.depth});
      case DW_TAG_invalid:
        result_.damaged = true;
        return;
      default:
        return;
    }
  }

  /// None where `die` has no code.
  uint32_t add_scope(Dwarf_Die& die, uint32_t inlined_into, uint32_t depth) {
    const auto index = static_cast<uint32_t>(result_.scopes.size());
    const size_t first_range = ranges_.size();
    result_.damaged |= !add_code_ranges(die, object_, {.row = index, .rank = depth}, ranges_);
    if (ranges_.size() == first_range) return no_row;

    const Dwarf_Die origin = last_referred(die, DW_AT_abstract_origin);
    const auto [entry, added] = function_of_origin_.try_emplace(origin.addr, origins_.size());
    if (added) {
      origins_.push_back(origin);
      result_.functions.emplace_back();
    }
    UnitScope& scope = result_.scopes.emplace_back(UnitScope{entry->second, inlined_into});
    Dwarf_Attribute attribute;
    if (inlined_into == no_row) {
      result_.functions[scope.function].address = ranges_[first_range].start;
      result_.describes_calls = result_.describes_calls || dwarf_hasattr(&die, DW_AT_call_all_calls) != 0 ||
                                dwarf_hasattr(&die, DW_AT_GNU_all_call_sites) != 0;
    } else {
      scope.call_file = file_of(dwarf_attr(&die, DW_AT_call_file, &attribute));
      scope.call_line = number_of(dwarf_attr(&die, DW_AT_call_line, &attribute), 0);
    }
    return index;
  }

  uint32_t file_of(Dwarf_Attribute* attribute) {
    const uint64_t number = number_of(attribute, no_row);
    if (number == no_row) return no_row;
    if (attribute->cu == unit_.cu) return number < own_files_ ? number : no_row;
    // Link-time optimisation and dwz leave a function's description in another unit, with that unit's numbers.
    const auto [entry, added] = foreign_files_.try_emplace({attribute->cu, number}, no_row);
    Dwarf_Die unit;
    Dwarf_Files* table = nullptr;
    if (added && dwarf_cu_die(attribute->cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) != nullptr &&
        dwarf_getsrcfiles(&unit, &table, nullptr) == 0) {
      if (const char* name = dwarf_filesrc(table, number, nullptr, nullptr)) {
        const std::string_view directory = string_attribute(unit, DW_AT_comp_dir);
        entry->second = files_.size();
        files_.push_back(
            {strings_.add(std::string_view(name).starts_with(directory) ? name : path_within(directory, name))});
      }
    }
    return entry->second;
  }

  /// GCC gives no mangled name to a C++ function with internal linkage.
  std::string qualified_name(Dwarf_Die& function) {
    std::string name(string_attribute(function, DW_AT_name));
    const void* declaration = last_referred(function, DW_AT_specification).addr;
    const auto found =
        std::ranges::lower_bound(container_of_, declaration, {}, [](const auto& pair) { return pair.first; });
    if (name.empty() || found == container_of_.end() || found->first != declaration) return name;
    for (uint32_t outer = found->second; outer != no_row; outer = containers_[outer].parent) {
      Dwarf_Die& container = containers_[outer].die;
      std::string_view part = string_attribute(container, DW_AT_name);
      if (part.empty()) part = dwarf_tag(&container) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
      name.insert(0, "::").insert(0, part);
    }
    return name;
  }

  void describe(Dwarf_Die& origin, UnitFunction& function) {
    std::string_view linkage = string_attribute(origin, DW_AT_linkage_name);
    if (linkage.empty()) linkage = string_attribute(origin, DW_AT_MIPS_linkage_name);
    const bool mangled = linkage.starts_with("_Z") || linkage.starts_with("_R");
    function.name = mangled ? strings_.add(linkage) : strings_.add(qualified_name(origin));
    Dwarf_Attribute attribute;
    function.file = file_of(dwarf_attr_integrate(&origin, DW_AT_decl_file, &attribute));
    function.line = number_of(dwarf_attr_integrate(&origin, DW_AT_decl_line, &attribute), 0);
  }

  Dwarf_Die unit_;
  const ElfFile& object_;
  StringPool& strings_;
  std::vector<UnitFile>& files_;
  size_t own_files_;
  bool types_hold_code_ = true;

  UnitScopes result_;
  std::vector<AddressRange> ranges_;
  std::vector<Dwarf_Die> origins_;  ///< Of each function.
  absl::flat_hash_map<const void*, uint32_t> function_of_origin_;
  absl::flat_hash_map<std::pair<Dwarf_CU*, uint64_t>, uint32_t> foreign_files_;
  std::vector<Container> containers_;
  std::vector<std::pair<const void*, uint32_t>> container_of_;  ///< Of functions, in the order of their entries.
};

}  // namespace

UnitScopes read_scopes(Dwarf_Die unit, const ElfFile& object, StringPool& strings, std::vector<UnitFile>& files) {
  return ScopeReader(unit, object, strings, files).read();
}

bool add_code_ranges(Dwarf_Die& die, const ElfFile& object, AddressRange model, std::vector<AddressRange>& ranges) {
  Dwarf_Addr base = 0;
  ptrdiff_t next = 0;
  while ((next = dwarf_ranges(&die, next, &base, &model.start, &model.end)) > 0) {
    if (model.start < model.end && object.is_code(model.start)) ranges.push_back(model);
  }
  return next == 0;
}

std::string_view string_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text == nullptr ? "" : text;
}

}  // namespace whittle
