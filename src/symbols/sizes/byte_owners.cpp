#include "symbols/sizes/byte_owners.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <algorithm>
#include <map>
#include <memory>

#include "symbols/elf/debug_file.h"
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

/// The symbols of each section, by the section's index. They are sorted by start, then the longest first, then by rank.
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

}  // namespace

std::vector<std::string> divide_loaded_bytes(const Path& path, const ElfMember& member,
                                             const std::function<void(const OwnedBytes&)>& visit) {
  const LoadedMember loaded(path, member);
  auto symbols = read_symbol_extents(loaded, member);
  const SourceMap sources(loaded.dwarf(), loaded.relocatable());
  for (const MemberSection& section : member.sections) {
    if (!section.is_loaded()) continue;
    const FileAddress base = loaded.address_of(section);
    uint64_t done = 0;
    // Gives an extent the bytes up to its end that no earlier one has taken. One with no name takes a gap.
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
