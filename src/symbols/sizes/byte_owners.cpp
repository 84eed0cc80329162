#include "symbols/sizes/byte_owners.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "symbols/elf/debug_file.h"

namespace whittle {
namespace {

/// Offsets within a section.
struct SymbolExtent {
  uint64_t start = 0;
  uint64_t end = 0;
  const char* name = nullptr;
  std::string_view local_to;
  int rank = 0;  // Among aliases, the lowest is the best known name.
  uint64_t thread_offset = 0;
};

/// Code that was compiled from one source file.
struct SourceExtent {
  FileAddress start{};
  FileAddress end{};
  const std::string* source = nullptr;
};

/// libdwfl gives the sections of an object file addresses, and relocates its DWARF to them.
class LoadedMember {
 public:
  LoadedMember(const Path& path, const ElfMember& member) {
    static constexpr Dwfl_Callbacks callbacks{nullptr, hand_over_debug_file, dwfl_offline_section_address};
    session_.reset(dwfl_begin(&callbacks));
    if (member.name.empty()) {
      module_ = dwfl_report_offline(session_.get(), "", path.c_str(), -1);
      const std::optional<ElfFile> object = ElfFile::open(path);
      const std::optional<ElfFile> debug = object ? find_debug_file(*object) : std::nullopt;
      if (debug) debug_file_ = Descriptor(open(debug->path().c_str(), O_RDONLY | O_CLOEXEC));
    } else {
      size_t size = 0;
      const char* bytes = elf_rawfile(member.elf, &size);
      image_.assign(bytes, size);
      module_ = dwfl_report_offline_memory(session_.get(), "", member.name.c_str(), image_.data(), image_.size());
    }
    dwfl_report_end(session_.get(), nullptr, nullptr);
    void** user_data = nullptr;
    if (dwfl_module_info(module_, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) != nullptr)
      *user_data = &debug_file_;
    GElf_Ehdr header;
    relocatable_ = gelf_getehdr(member.elf, &header)->e_type == ET_REL;
  }

  [[nodiscard]] Dwfl_Module* module() const { return module_; }
  [[nodiscard]] bool relocatable() const { return relocatable_; }

  [[nodiscard]] FileAddress address_of(const MemberSection& section) const {
    Dwarf_Addr bias = 0;
    GElf_Shdr header = section.header;
    if (relocatable_) gelf_getshdr(elf_getscn(dwfl_module_getelf(module_, &bias), section.index), &header);
    return FileAddress{header.sh_addr};
  }

 private:
  static int hand_over_debug_file(Dwfl_Module*, void** user_data, const char*, Dwarf_Addr, const char*, const char*,
                                  GElf_Word, char**) {
    return static_cast<Descriptor*>(*user_data)->release();
  }

  std::string image_;
  Descriptor debug_file_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
  Dwfl_Module* module_ = nullptr;
  bool relocatable_ = false;
};

/// By section index, each in order.
std::map<size_t, std::vector<SymbolExtent>> read_symbol_extents(const LoadedMember& loaded, const ElfMember& member) {
  const auto is_thread_local = [](const MemberSection& section) { return (section.header.sh_flags & SHF_TLS) != 0; };
  const auto first_thread_local = std::ranges::find_if(member.sections, is_thread_local);
  std::map<size_t, std::vector<SymbolExtent>> extents;
  std::string_view unit;
  for (int index = 1, count = dwfl_module_getsymtab(loaded.module()); index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    GElf_Word section = 0;
    const char* name = dwfl_module_getsym_info(loaded.module(), index, &symbol, &address, &section, nullptr, nullptr);
    if (name == nullptr) continue;
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type == STT_FILE) unit = name;
    if (symbol.st_size == 0 || *name == '\0' || section == SHN_UNDEF || section > member.sections.size()) continue;

    const GElf_Shdr& header = member.sections[section - 1].header;
    uint64_t start = loaded.relocatable() ? symbol.st_value : symbol.st_value - header.sh_addr;
    if (type == STT_TLS && !loaded.relocatable() && first_thread_local != member.sections.end()) {
      start += first_thread_local->header.sh_addr;  // Its value is an offset into the thread's block.
    }
    if (start >= header.sh_size) continue;
    const bool local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
    extents[section].push_back({start, start + std::min(symbol.st_size, header.sh_size - start), name,
                                local ? unit : "", (local ? 2 : 0) + (*name == '_' ? 1 : 0), symbol.st_value});
  }
  for (auto& [section, list] : extents) {
    std::ranges::stable_sort(
        list, {}, [](const SymbolExtent& extent) { return std::tuple(extent.start, ~extent.end, extent.rank); });
  }
  return extents;
}

/// Which source file each address came from.
class SourceMap {
 public:
  explicit SourceMap(const LoadedMember& loaded) : relocatable_(loaded.relocatable()) {
    Dwarf_Addr bias = 0;
    Dwarf* dwarf = dwfl_module_getdwarf(loaded.module(), &bias);
    Dwarf_Die unit;
    uint8_t kind = 0;
    for (Dwarf_CU* at = nullptr;
         dwarf != nullptr && dwarf_get_units(dwarf, at, &at, nullptr, &kind, &unit, nullptr) == 0;) {
      if (kind != DW_UT_compile && kind != DW_UT_skeleton) continue;
      Dwarf_Attribute attribute;
      const char* directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
      directory_ = directory != nullptr ? directory : "";
      path_by_spelling_.clear();
      if (const char* name = dwarf_diename(&unit))
        roots_.insert({*full_path(name), (directory_ / "").lexically_normal()});
      read_code(unit);
      read_variables(unit);
    }
    std::ranges::stable_sort(code_, {}, &SourceExtent::start);
  }

  /// Calls `visit` with the size and source of each piece of the addresses given.
  void divide_code(FileAddress start, FileAddress end, const auto& visit) const {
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

  [[nodiscard]] std::string_view variable_at(FileAddress address) const { return source_in(variables_, address); }

  /// In an object file the offsets are not yet known, but all belong to its one unit.
  [[nodiscard]] std::string_view thread_variable_at(uint64_t offset) const {
    return source_in(thread_variables_, relocatable_ ? 0 : offset);
  }

  [[nodiscard]] std::vector<std::string> roots() const { return {roots_.begin(), roots_.end()}; }

 private:
  template <typename Place>
  using Variables = std::unordered_map<Place, const std::string*>;

  template <typename Place>
  static std::string_view source_in(const Variables<Place>& variables, Place place) {
    const auto found = variables.find(place);
    return found == variables.end() ? std::string_view() : *found->second;
  }

  const std::string* full_path(const char* spelling) {
    const std::string*& path = path_by_spelling_[spelling];
    // A unit's files already start with its directory, and that may be relative, as in Debian's builds.
    const bool whole = std::string_view(spelling).starts_with(directory_.native() + '/');
    if (path == nullptr)
      path = &*paths_.insert((whole ? Path(spelling) : directory_ / spelling).lexically_normal()).first;
    return path;
  }

  void read_code(Dwarf_Die& unit) {
    // The linker leaves the lines of discarded functions at address 0, from where they can reach into real code.
    std::map<uint64_t, uint64_t> start_by_end;
    Dwarf_Addr base = 0;
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &low, &high)) > 0;) {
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
      if (ends_sequence || low >= high || file == nullptr || range == start_by_end.end() || low < range->second)
        continue;
      const SourceExtent extent{FileAddress{low}, FileAddress{std::min(high, range->first)}, full_path(file)};
      if (!code_.empty() && code_.back().end == extent.start && code_.back().source == extent.source) {
        code_.back().end = extent.end;
      } else {
        code_.push_back(extent);
      }
    }
  }

  void read_variables(const Dwarf_Die& unit) {
    for (std::vector<Dwarf_Die> scopes{unit}; !scopes.empty();) {
      Dwarf_Die entry = scopes.back();
      scopes.pop_back();
      for (int end = dwarf_child(&entry, &entry); end == 0; end = dwarf_siblingof(&entry, &entry)) {
        const int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_variable) read_variable(entry, unit);
        if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) scopes.push_back(entry);
      }
    }
  }

  void read_variable(Dwarf_Die& variable, Dwarf_Die unit) {
    Dwarf_Attribute location;
    Dwarf_Op* steps = nullptr;
    size_t count = 0;
    if (dwarf_getlocation(dwarf_attr(&variable, DW_AT_location, &location), &steps, &count) != 0 || count == 0) return;
    const bool per_thread =
        count == 2 && (steps[1].atom == DW_OP_form_tls_address || steps[1].atom == DW_OP_GNU_push_tls_address);
    Dwarf_Addr place = steps->number;
    if (steps->atom == DW_OP_addrx || steps->atom == DW_OP_constx) {
      Dwarf_Attribute indexed;
      if (dwarf_getlocation_attr(&location, steps, &indexed) != 0) return;
      if (dwarf_formaddr(&indexed, &place) != 0 && dwarf_formudata(&indexed, &place) != 0) return;
    }
    if (!per_thread && (count != 1 || (steps->atom != DW_OP_addr && steps->atom != DW_OP_addrx))) return;
    const char* file = dwarf_decl_file(&variable);
    // libdw takes DWARF 5's file 0, the unit's own, for none.
    if (file == nullptr || (per_thread && relocatable_)) file = dwarf_diename(&unit);
    if (file == nullptr) return;
    if (per_thread) {
      thread_variables_.try_emplace(place, full_path(file));
    } else {
      variables_.try_emplace(FileAddress{place}, full_path(file));
    }
  }

  bool relocatable_;
  Path directory_;
  std::unordered_map<const char*, const std::string*> path_by_spelling_;
  std::set<std::string> paths_;
  std::set<std::string> roots_;
  std::vector<SourceExtent> code_;
  Variables<FileAddress> variables_;
  Variables<uint64_t> thread_variables_;  // By offset in a thread's block.
};

}  // namespace

std::vector<std::string> divide_loaded_bytes(const Path& path, const ElfMember& member,
                                             const std::function<void(const OwnedBytes&)>& visit) {
  const LoadedMember loaded(path, member);
  auto symbols = read_symbol_extents(loaded, member);
  const SourceMap sources(loaded);
  for (const MemberSection& section : member.sections) {
    if (!section.is_loaded()) continue;
    const FileAddress base = loaded.address_of(section);
    uint64_t done = 0;
    const auto claim = [&](const SymbolExtent& extent) {
      if (extent.end <= done) return;
      const auto give = [&](uint64_t size, std::string_view source) {
        visit({&section, size, extent.name, extent.local_to, source});
      };
      if ((section.header.sh_flags & SHF_EXECINSTR) != 0) {
        sources.divide_code(base + done, base + extent.end, give);
      } else if (extent.name == nullptr) {
        give(extent.end - done, "");
      } else if ((section.header.sh_flags & SHF_TLS) != 0) {
        give(extent.end - done, sources.thread_variable_at(extent.thread_offset));
      } else {
        give(extent.end - done, sources.variable_at(base + extent.start));
      }
      done = extent.end;
    };
    for (const SymbolExtent& extent : symbols[section.index]) {
      claim({.end = extent.start});
      claim(extent);
    }
    claim({.end = section.header.sh_size});
  }
  return sources.roots();
}

}  // namespace whittle
