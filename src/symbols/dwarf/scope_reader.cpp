#include "symbols/dwarf/scope_reader.h"

#include <absl/container/flat_hash_map.h>
#include <dwarf.h>

#include "symbols/dwarf/attributes.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/elf/demangle.h"

namespace whittle {
namespace {

/// This is far above any compiler's nesting, so a deeper entry is damage.
constexpr size_t max_entry_depth = 2000;

/// Follows a chain of one kind of reference to its end. The limit on steps ends a circle in a damaged file.
Dwarf_Die last_referred(Dwarf_Die die, unsigned reference) {
  for (int step = 0; step < 8; ++step) {
    const std::optional<Dwarf_Die> next = referred(die, reference);
    if (!next) break;
    die = *next;
  }
  return die;
}

bool is_lambda(Dwarf_Die& type) {
  if (dwarf_tag(&type) == DW_TAG_namespace || dwarf_hasattr(&type, DW_AT_name) != 0) return false;
  Dwarf_Die member;
  for (int end = dwarf_child(&type, &member); end == 0; end = dwarf_siblingof(&member, &member)) {
    if (string_attribute(member, DW_AT_name).starts_with("operator()")) return true;
  }
  return false;
}

class ScopeReader {
 public:
  ScopeReader(Dwarf_Die unit, const ElfFile& object, StringPool& strings, std::vector<UnitFile>& files)
      : unit_(unit), object_(object), strings_(strings), files_(files), own_files_(files.size()) {
    const int language = dwarf_srclang(&unit_);
    types_hold_code_ = language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
                       language != DW_LANG_C11 && language != DW_LANG_Go;
  }

  UnitScopes read(std::vector<Dwarf_Die>* entries = nullptr) && {
    entries_ = entries;
    visit_children(unit_, {});
    for (size_t function = 0; function < origins_.size(); ++function)
      describe(origins_[function], result_.functions[function]);
    result_.spans = flatten(std::move(ranges_));
    return std::move(result_);
  }

 private:
  struct Surroundings {
    uint32_t scope = no_row;
    uint32_t container = no_row;
    uint32_t depth = 0;
    Dwarf_Die* function = nullptr;  ///< The function being visited, unless a type lies in between.
  };

  /// A namespace or a type.
  struct Container {
    Dwarf_Die die;
    uint32_t parent;
    uint32_t lambda_number = 0;     ///< The lambdas of one home count from 1. It is 0 for all other containers.
    std::optional<Dwarf_Die> home;  ///< The function that a lambda is written in.
  };

  void visit_children(Dwarf_Die& parent, Surroundings context) {
    Dwarf_Die die;
    ++context.depth;
    int status = context.depth > max_entry_depth ? -1 : dwarf_child(&parent, &die);
    for (; status == 0; status = dwarf_siblingof(&die, &die)) visit(die, context);
    result_.damaged |= status < 0;
  }

  void visit(Dwarf_Die& die, Surroundings context) {
    switch (dwarf_tag(&die)) {
      case DW_TAG_subprogram:
        if (context.container != no_row) container_of_.emplace_back(die.addr, context.container);
        context.scope = add_scope(die, no_row, context.depth);
        context.function = &die;
        if (context.scope == no_row && dwarf_hasattr(&die, DW_AT_declaration) != 0) return;
        // A definition that is neither inline nor has code may have been folded into another function.
        if (context.scope == no_row && dwarf_hasattr(&die, DW_AT_inline) == 0) function_row(die);
        // A function with no code of its own can still hold a lambda or a local class that has some.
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
        containers_.push_back(container_for(die, context));
        return visit_children(die, {no_row, static_cast<uint32_t>(containers_.size() - 1), context.depth});
      case DW_TAG_invalid:
        result_.damaged = true;
        return;
      default:
        return;
    }
  }

  Container container_for(Dwarf_Die& die, const Surroundings& context) {
    Container container{die, context.container};
    if (!is_lambda(die)) return container;
    if (context.function != nullptr) container.home = last_referred(*context.function, DW_AT_abstract_origin);
    container.lambda_number = ++lambdas_in_[{container.home ? container.home->addr : nullptr, context.container}];
    return container;
  }

  /// The row of the function that `die` is a copy of, which is added if it is new.
  uint32_t function_row(Dwarf_Die& die) {
    const Dwarf_Die origin = last_referred(die, DW_AT_abstract_origin);
    const auto [entry, added] = function_of_origin_.try_emplace(origin.addr, origins_.size());
    if (added) {
      origins_.push_back(origin);
      result_.functions.emplace_back();
    }
    return entry->second;
  }

  /// Returns the new scope's row, or `no_row` if `die` has no code.
  uint32_t add_scope(Dwarf_Die& die, uint32_t inlined_into, uint32_t depth) {
    const auto index = static_cast<uint32_t>(result_.scopes.size());
    const size_t first_range = ranges_.size();
    result_.damaged |= !add_code_ranges(die, object_, index, depth, ranges_);
    if (ranges_.size() == first_range) return no_row;

    if (entries_ != nullptr) entries_->push_back(die);
    UnitScope& scope = result_.scopes.emplace_back(UnitScope{function_row(die), inlined_into});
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

  /// Builds a name from the namespaces and types around a function, because GCC gives no mangled name to a C++ function
  /// with internal linkage, as most lambdas have. `homes_left` ends a circle of damaged references.
  std::string qualified_name(Dwarf_Die& function, int homes_left = 16) {
    std::string name(string_attribute(function, DW_AT_name));
    const void* declaration = last_referred(function, DW_AT_specification).addr;
    const auto found =
        std::ranges::lower_bound(container_of_, declaration, {}, [](const auto& pair) { return pair.first; });
    if (name.empty() || found == container_of_.end() || found->first != declaration) return name;
    for (uint32_t outer = found->second; outer != no_row; outer = containers_[outer].parent) {
      Container& container = containers_[outer];
      name.insert(0, container_name(container) + "::");
      if (!container.home || homes_left == 0) continue;
      const std::string_view linkage = linkage_name(*container.home);
      return (is_mangled(linkage) ? demangled(linkage) : qualified_name(*container.home, homes_left - 1)) + "::" + name;
    }
    return name;
  }

  static std::string container_name(Container& container) {
    if (container.lambda_number != 0) return "{lambda#" + std::to_string(container.lambda_number) + '}';
    const std::string_view name = string_attribute(container.die, DW_AT_name);
    if (!name.empty()) return std::string(name);
    return dwarf_tag(&container.die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
  }

  void describe(Dwarf_Die& origin, UnitFunction& function) {
    const std::string_view linkage = linkage_name(origin);
    function.name = is_mangled(linkage) ? strings_.add(linkage) : strings_.add(qualified_name(origin));
    Dwarf_Attribute attribute;
    function.file = file_of(inherited_attribute(origin, DW_AT_decl_file, attribute));
    function.line = number_of(inherited_attribute(origin, DW_AT_decl_line, attribute), 0);
  }

  Dwarf_Die unit_;
  const ElfFile& object_;
  StringPool& strings_;
  std::vector<UnitFile>& files_;
  size_t own_files_;
  bool types_hold_code_ = true;

  UnitScopes result_;
  std::vector<Dwarf_Die>* entries_ = nullptr;
  std::vector<AddressRange> ranges_;
  std::vector<Dwarf_Die> origins_;  ///< The entry that describes each function in `result_`.
  absl::flat_hash_map<const void*, uint32_t> function_of_origin_;
  absl::flat_hash_map<std::pair<Dwarf_CU*, uint64_t>, uint32_t> foreign_files_;
  std::vector<Container> containers_;
  /// How many lambdas there were so far, by home and container.
  absl::flat_hash_map<std::pair<const void*, uint32_t>, uint32_t> lambdas_in_;
  /// The container of each function, sorted by the function's entry.
  std::vector<std::pair<const void*, uint32_t>> container_of_;
};

}  // namespace

UnitScopes read_scopes(Dwarf_Die unit, const ElfFile& object, StringPool& strings, std::vector<UnitFile>& files) {
  return ScopeReader(unit, object, strings, files).read();
}

UnitScopes read_scopes(Dwarf_Die unit, const ElfFile& object, StringPool& strings, std::vector<UnitFile>& files,
                       std::vector<Dwarf_Die>& entries) {
  return ScopeReader(unit, object, strings, files).read(&entries);
}

std::string_view linkage_name(const Dwarf_Die& function) {
  const std::string_view name = string_attribute(function, DW_AT_linkage_name);
  return name.empty() ? string_attribute(function, DW_AT_MIPS_linkage_name) : name;
}

uint64_t number_of(Dwarf_Attribute* attribute, uint64_t otherwise) {
  Dwarf_Word value = 0;
  return attribute != nullptr && dwarf_formudata(attribute, &value) == 0 ? value : otherwise;
}

bool add_code_ranges(Dwarf_Die& die, const ElfFile& object, uint32_t row, uint32_t rank,
                     std::vector<AddressRange>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  const auto read_range = [&](ptrdiff_t at) { return dwarf_ranges(&die, at, &base, &start, &end); };
  ptrdiff_t next = read_range(0);
  for (; next > 0; next = read_range(next)) {
    if (start >= end || !object.is_code(FileAddress{start})) continue;
    ranges.push_back({FileAddress{start}, FileAddress{end}, row, rank});
  }
  return next == 0;
}

}  // namespace whittle
