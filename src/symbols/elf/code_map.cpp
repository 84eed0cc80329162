// Nothing records the length of a jump table. It ends before the first entry that leads to no instruction of its
// function, or at the next address that any code refers to. Without the second rule a table of offsets would run on
// into its neighbour, whose entries may seem to fit.

#include "symbols/elf/code_map.h"

#include <absl/container/flat_hash_map.h>

#include "symbols/elf/instruction_set.h"
#include "symbols/elf/relocations.h"

namespace whittle {
namespace {

void make_set(std::vector<FileAddress>& addresses) {
  std::ranges::sort(addresses);
  addresses.erase(std::ranges::unique(addresses).begin(), addresses.end());
}

void append(std::vector<FileAddress>& addresses, std::span<const FileAddress> more) {
  addresses.insert(addresses.end(), more.begin(), more.end());
}

class CodeMapper {
 public:
  explicit CodeMapper(const ElfFile& file) : file_(file) {
    for_each_loader_relocation(file, [&](const GElf_Rela& relocation) {
      if (GELF_R_SYM(relocation.r_info) == 0)
        pointers_[FileAddress{relocation.r_offset}] = static_cast<FileAddress>(relocation.r_addend);
    });
  }

  CodeMap map(const SymbolTable& symbols, std::span<const FileAddress> wanted) && {
    outline_functions(symbols, wanted);
    for (const CodeOutline& outline : outlines_) {
      append(map_.labels, outline.jump_targets);
      if (!outline.indirect_jumps.empty()) read_tables(outline);
    }
    make_set(map_.labels);
    return std::move(map_);
  }

 private:
  void outline_functions(const SymbolTable& symbols, std::span<const FileAddress> wanted) {
    const InstructionSet& instructions = *find_instruction_set(file_.architecture());
    for (size_t row = 0; row + 1 < symbols.spans.size(); ++row) {
      if (symbols.spans[row].row == no_row) continue;
      const TableSymbol& symbol = symbols.symbols[symbols.spans[row].row];
      const bool is_section = symbols.text(symbol.name).starts_with("[.");
      if (is_section || symbol.source == SymbolSource::plt) continue;
      const FileAddress start = symbols.spans[row].start;
      const FileAddress end = symbols.spans[row + 1].start;
      map_.functions.push_back({start, end, symbol.is_entry});
      CodeOutline outline = instructions.outline(file_.bytes_at(start).substr(0, end - start), start);
      append(references_, outline.references);
      // A piece that never ran may still jump back into its function, or be in one of its tables.
      if (!symbol.is_entry) append(in_cold_pieces_, outline.instructions);
      const auto next_wanted = std::ranges::lower_bound(wanted, start);
      const bool is_wanted = next_wanted != wanted.end() && *next_wanted < end;
      if (is_wanted || !symbol.is_entry) outlines_.push_back(std::move(outline));
    }
    make_set(references_);
  }

  /// A function's own start is left out, since a pointer to that is for calling it.
  [[nodiscard]] bool can_be_label(const CodeOutline& outline, FileAddress address) const {
    if (std::ranges::binary_search(in_cold_pieces_, address)) return true;
    const FunctionExtent* function = map_.function_at(address);
    if (function == nullptr || function->start == address) return false;
    return std::ranges::binary_search(outline.instructions, address) ||
           std::ranges::binary_search(in_cold_pieces_, outline.instructions.front());
  }

  template <typename Entry>
  [[nodiscard]] std::vector<FileAddress> read_entries(const CodeOutline& outline, FileAddress table) const {
    const auto next = std::ranges::upper_bound(references_, table);
    ByteReader reader(file_.bytes_at(table).substr(0, (next == references_.end() ? highest_address : *next) - table));
    const FileAddress function_end = map_.function_at(outline.instructions.front())->end;
    std::vector<FileAddress> targets;
    for (FileAddress place = table; reader.left() >= sizeof(Entry); place += sizeof(Entry)) {
      const auto entry = reader.fixed<Entry>();
      FileAddress target = table + entry;
      if constexpr (sizeof(Entry) == sizeof(FileAddress)) {
        const auto relocated = pointers_.find(place);
        target = relocated == pointers_.end() ? FileAddress{entry} : relocated->second;
      }
      if (target == function_end) continue;  // There clang sends the cases that cannot happen.
      if (!can_be_label(outline, target)) break;
      targets.push_back(target);
    }
    make_set(targets);
    return targets;
  }

  /// A table has either offsets from its own start, or addresses. Empty if there is no table at `table`.
  [[nodiscard]] std::vector<FileAddress> read_table(const CodeOutline& outline, FileAddress table) const {
    if (table == FileAddress::unknown || file_.is_code(table)) return {};
    std::vector<FileAddress> targets = read_entries<int32_t>(outline, table);
    return targets.empty() ? read_entries<uint64_t>(outline, table) : targets;
  }

  void read_tables(const CodeOutline& outline) {
    std::vector<FileAddress> references = outline.references;
    make_set(references);
    std::vector<FileAddress> taken;
    for (const FileAddress reference : references) {
      if (std::ranges::binary_search(outline.instructions, reference) && can_be_label(outline, reference))
        taken.push_back(reference);
      append(taken, read_table(outline, reference));
    }
    make_set(taken);
    append(map_.labels, taken);
    for (const IndirectJump& jump : outline.indirect_jumps) {
      const std::vector<FileAddress> targets = read_table(outline, jump.table);
      map_.indirect_jumps[jump.address] = {targets.empty() ? taken : targets, !targets.empty()};
    }
  }

  const ElfFile& file_;
  absl::flat_hash_map<FileAddress, FileAddress> pointers_;  ///< What the loader puts at each place.
  std::vector<CodeOutline> outlines_;
  std::vector<FileAddress> references_;
  std::vector<FileAddress> in_cold_pieces_;
  CodeMap map_;
};

}  // namespace

const FunctionExtent* CodeMap::function_at(FileAddress address) const {
  const auto found = std::ranges::upper_bound(functions, address, {}, &FunctionExtent::end);
  return found != functions.end() && found->start <= address ? &*found : nullptr;
}

CodeMap map_code(const ElfFile& file, const SymbolTable& symbols, std::span<const FileAddress> wanted) {
  return CodeMapper(file).map(symbols, wanted);
}

}  // namespace whittle
