#include "symbols/sizes/byte_owners.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "symbols/dwarf/debug_info.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/naming/folded_functions.h"
#include "symbols/sizes/source_map.h"

namespace whittle {
namespace {

/// The bytes of one symbol, as offsets within its section.
struct SymbolExtent {
  uint64_t start = 0;
  uint64_t end = 0;
  const char* name = nullptr;
  std::string_view local_to;
  int rank = 0;  // Among aliases, the lowest is the best known name.
  uint64_t thread_offset = 0;
};

/// A symbol with the index of its section, which is 0 for none.
struct PlacedSymbol {
  ElfSymbol symbol;
  size_t section = 0;

  [[nodiscard]] const char* versioned_name() const {
    return symbol.name.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): it is in a table of C strings.
  }
};

bool is_thread_local(const MemberSection& section) { return (section.header.sh_flags & SHF_TLS) != 0; }

/// The value of a thread-local symbol is an offset from this address.
uint64_t thread_block_start(const ElfMember& member) {
  const auto first = std::ranges::find_if(member.sections, is_thread_local);
  return first == member.sections.end() ? 0 : first->header.sh_addr;
}

/// An object file, or a member of an archive. libdwfl gives its sections addresses, and relocates its DWARF to them.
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

  [[nodiscard]] bool relocatable() const { return relocatable_; }

  /// Null if there is no debug information.
  [[nodiscard]] Dwarf* dwarf() const {
    Dwarf_Addr bias = 0;
    return dwfl_module_getdwarf(module_, &bias);
  }

  [[nodiscard]] FileAddress address_of(const MemberSection& section) const {
    Dwarf_Addr bias = 0;
    GElf_Shdr header = section.header;
    if (relocatable_) gelf_getshdr(elf_getscn(dwfl_module_getelf(module_, &bias), section.index), &header);
    return FileAddress{header.sh_addr};
  }

  [[nodiscard]] std::vector<PlacedSymbol> symbols() const {
    std::vector<PlacedSymbol> placed;
    for (int index = 1, count = dwfl_module_getsymtab(module_); index < count; ++index) {
      GElf_Sym entry;
      GElf_Addr address = 0;
      GElf_Word section = 0;
      const char* name = dwfl_module_getsym_info(module_, index, &entry, &address, &section, nullptr, nullptr);
      if (name == nullptr) continue;
      placed.push_back(
          {{name, FileAddress{entry.st_value}, entry.st_size, static_cast<uint8_t>(GELF_ST_TYPE(entry.st_info)),
            static_cast<uint8_t>(GELF_ST_BIND(entry.st_info))},
           section});
    }
    return placed;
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

/// Goes by address, because the symbols may come from another file, which numbers its sections differently.
std::vector<PlacedSymbol> place_linked_symbols(const std::vector<ElfSymbol>& symbols, const ElfMember& member) {
  const uint64_t thread_block = thread_block_start(member);
  std::vector<PlacedSymbol> placed;
  placed.reserve(symbols.size());
  for (const ElfSymbol& symbol : symbols) {
    const bool per_thread = symbol.type == STT_TLS;
    const uint64_t address = value(symbol.address) + (per_thread ? thread_block : 0);
    const auto section = std::ranges::find_if(member.sections, [&](const MemberSection& each) {
      return each.is_loaded() && is_thread_local(each) == per_thread &&
             address - each.header.sh_addr < each.header.sh_size;
    });
    placed.push_back({symbol, symbol.defined && section != member.sections.end() ? section->index : 0});
  }
  return placed;
}

using SymbolExtents = std::map<size_t, std::vector<SymbolExtent>>;

/// The symbols of each section, by the section's index. They are sorted by start, then the longest first, then by rank.
SymbolExtents symbol_extents(const std::vector<PlacedSymbol>& symbols, const ElfMember& member, bool relocatable) {
  const uint64_t thread_block = thread_block_start(member);
  SymbolExtents extents;
  std::string_view unit;
  for (const PlacedSymbol& placed : symbols) {
    const auto& [symbol, section] = placed;
    if (symbol.type == STT_FILE) unit = placed.versioned_name();
    if (symbol.size == 0 || symbol.name.empty() || section == SHN_UNDEF || section > member.sections.size()) continue;

    const GElf_Shdr& header = member.sections[section - 1].header;
    uint64_t start = value(symbol.address);
    if (!relocatable) start += (symbol.type == STT_TLS ? thread_block : 0) - header.sh_addr;
    if (start >= header.sh_size) continue;
    const bool local = symbol.binding == STB_LOCAL;
    const int rank = (local ? 2 : 0) + (symbol.name.starts_with('_') ? 1 : 0);
    extents[section].push_back({start, start + std::min(symbol.size, header.sh_size - start), placed.versioned_name(),
                                local ? unit : "", rank, value(symbol.address)});
  }
  for (auto& [section, list] : extents) {
    std::ranges::stable_sort(
        list, {}, [](const SymbolExtent& extent) { return std::tuple(extent.start, ~extent.end, extent.rank); });
  }
  return extents;
}

/// The other functions that have the very bytes of the first of `extents`. Clones, and the variants of a constructor or
/// destructor, are one function.
std::vector<std::string_view> twins_of_first(std::span<const SymbolExtent> extents) {
  const SymbolExtent& first = extents.front();
  std::set<std::string> seen;
  std::vector<std::string_view> twins;
  for (const SymbolExtent& other : extents.subspan(1)) {
    if (other.start != first.start || other.end != first.end) break;
    if (seen.empty()) seen.insert(source_name_of(first.name));
    if (seen.insert(source_name_of(other.name)).second) twins.emplace_back(other.name);
  }
  return twins;
}

/// `drop_declared_aliases` takes an address, the symbol there, and its twins.
void divide_sections(const ElfMember& member, SymbolExtents symbols, const SourceMap& sources, const auto& address_of,
                     const auto& drop_declared_aliases, const std::function<void(const OwnedBytes&)>& visit) {
  for (const MemberSection& section : member.sections) {
    if (!section.is_loaded()) continue;
    const FileAddress base = address_of(section);
    const bool is_code = (section.header.sh_flags & SHF_EXECINSTR) != 0;
    uint64_t done = 0;
    // Gives an extent the bytes up to its end that no earlier one has taken. One with no name takes a gap.
    const auto claim = [&](const SymbolExtent& extent, std::span<const std::string_view> folded = {}) {
      if (extent.end <= done) return;
      const auto give = [&](uint64_t size, std::string_view source) {
        visit({&section, size, extent.name, extent.local_to, source, folded});
      };
      if (is_code) {
        sources.divide_code(base + done, base + extent.end, give);
      } else if (extent.name == nullptr) {
        give(extent.end - done, "");
      } else if ((section.header.sh_flags & SHF_TLS) != 0) {
        give(extent.end - done, sources.thread_variable_at(extent.thread_offset, base + extent.start));
      } else {
        give(extent.end - done, sources.variable_at(base + extent.start));
      }
      done = extent.end;
    };
    for (std::span<const SymbolExtent> rest = symbols[section.index]; !rest.empty(); rest = rest.subspan(1)) {
      const SymbolExtent& extent = rest.front();
      claim({.end = extent.start});
      std::vector<std::string_view> twins;
      if (is_code && extent.end > done) twins = twins_of_first(rest);
      if (!twins.empty()) drop_declared_aliases(base + extent.start, extent.name, twins);
      claim(extent, twins);
    }
    claim({.end = section.header.sh_size});
  }
}

/// Tells folded functions from declared aliases as a profile does. It reads the file again, so only if it is asked.
class FoldingCheck {
 public:
  explicit FoldingCheck(Path path) : path_(std::move(path)) {}

  void drop_declared_aliases(FileAddress address, std::string_view symbol, std::vector<std::string_view>& twins) {
    if (!folded_) {
      std::optional<ElfFile> file = ElfFile::open(path_);
      if (!file) return;
      folded_.emplace(symbols_.emplace(std::move(*file)));
    }
    const auto unversioned = [](std::string_view name) { return name.substr(0, name.find('@')); };
    std::set<std::string> others;
    for (const std::string_view other : folded_->others_at(address, unversioned(symbol))) {
      others.insert(source_name_of(other));
    }
    std::erase_if(twins, [&](std::string_view twin) { return !others.contains(source_name_of(unversioned(twin))); });
  }

 private:
  Path path_;
  std::optional<ObjectSymbols> symbols_;
  std::optional<FoldedFunctions> folded_;
};

/// Finds symbols and debug information just as naming a run's code does.
MemberOrigins divide_linked_file(const ElfFile& object, const ElfMember& member, bool names_folded,
                                 const std::function<void(const OwnedBytes&)>& visit) {
  const std::optional<ElfFile> debug = find_debug_file(object);
  const ElfFile& holder = debug ? *debug : object;
  const std::optional<ElfFile> supplement = find_supplement(holder);
  DebugInfo info(object, holder, supplement);
  const SourceMap sources(info.handle(), info.split_units(), false);
  const auto address_of = [](const MemberSection& section) { return FileAddress{section.header.sh_addr}; };
  const std::vector<PlacedSymbol> symbols = place_linked_symbols(best_elf_symbols(object, debug), member);
  FoldingCheck check(object.path());
  const auto drop_declared_aliases = [&](FileAddress address, const char* symbol,
                                         std::vector<std::string_view>& twins) {
    if (names_folded) {
      check.drop_declared_aliases(address, symbol, twins);
    } else {
      twins.clear();
    }
  };
  divide_sections(member, symbol_extents(symbols, member, false), sources, address_of, drop_declared_aliases, visit);
  return {sources.roots(), sources.lacks_split_unit() || info.lacks_supplement(), is_stripped(object, debug)};
}

}  // namespace

MemberOrigins divide_loaded_bytes(const Path& path, const ElfMember& member, bool names_folded,
                                  const std::function<void(const OwnedBytes&)>& visit) {
  if (member.name.empty()) {
    std::error_code error;
    const std::optional<ElfFile> object = ElfFile::open(std::filesystem::canonical(path, error));
    if (object && object->header().e_type != ET_REL) return divide_linked_file(*object, member, names_folded, visit);
  }
  const LoadedMember loaded(path, member);
  SplitUnits split_units;
  const SourceMap sources(loaded.dwarf(), split_units, loaded.relocatable());
  const auto address_of = [&](const MemberSection& section) { return loaded.address_of(section); };
  const std::vector<PlacedSymbol> symbols = loaded.symbols();
  // Before linking there are no addresses by which to ask the debug information, so declared aliases stay.
  const auto keep_all = [](const auto&...) {};
  divide_sections(member, symbol_extents(symbols, member, loaded.relocatable()), sources, address_of, keep_all, visit);
  return {sources.roots(), sources.lacks_split_unit(), symbols.empty()};
}

}  // namespace whittle
