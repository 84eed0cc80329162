#include "symbols/naming/code_namer.h"

#include <algorithm>
#include <bit>

#include "symbols/elf/demangle.h"
#include "symbols/naming/folded_functions.h"
#include "symbols/naming/tidy_path.h"

namespace whittle {
namespace {

// These are on the safe side for most programs. Growing a table costs more than room that is never touched.
constexpr size_t sites_for_each_frame = 2;
constexpr size_t sites_for_each_function = 32;

absl::string_view as_key(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

size_t CodeNamer::ByFunction::operator()(const Function& function) const {
  return absl::HashOf(as_key(function.name), (uint64_t{function.file} << 32) | function.object);
}

bool CodeNamer::ByFunction::operator()(Index row, const Function& function) const {
  const Function& known = (*functions)[row];
  return known.file == function.file && known.object == function.object && known.name == function.name;
}

CodeNamer::CodeNamer(Profile& profile)
    : profile_(profile),
      functions_(profile.sites.size() / sites_for_each_function, {&profile.functions}, {&profile.functions}),
      frames_(profile.frames) {
  profile.functions.reserve(profile.sites.size() / sites_for_each_function);
  profile.frames.reserve(profile.sites.size() / sites_for_each_frame);
}

/// One pass over the sites of one ELF file. It remembers what each row of the file's tables became in the profile.
class CodeNamer::FileWalk {
 public:
  FileWalk(CodeNamer& namer, Index object, ObjectSymbols& symbols)
      : namer_(namer),
        profile_(namer.profile_),
        object_(object),
        symbols_(symbols),
        folded_(symbols),
        is_packaged_(is_packaged(profile_.objects[object].path)) {}

  Index frame_at(FileAddress address, const CodeLocation& at) {
    address_ = address;
    if (at.unit != unit_) enter_unit(at.unit);
    if (at.scope != scope_ || at.symbol != symbol_ || enclosing_.function == no_index) enter_scope(at);
    return namer_.frame({enclosing_.function, file(at.file), at.line, enclosing_.inlined_into, enclosing_.copy});
  }

  /// For the units of which something ran, and the files that the profile has.
  void note_lines_with_code() {
    for (const auto& [unit, rows] : units_) {
      std::vector<Index> files;
      for (const UnitFile& source : unit->files) {
        const auto known = namer_.files_.find(as_key(unit->text(source.path)));
        files.push_back(known == namer_.files_.end() ? no_index : known->second);
      }
      for_each_line_with_code(*unit, [&](uint32_t file, uint32_t line) {
        if (files[file] != no_index) namer_.mark_line(files[file], line, true);
      });
    }
  }

 private:
  struct UnitRows {
    std::vector<Index> files;
    std::vector<Index> functions;
    std::vector<uint32_t> copy_numbers;  ///< By scope.
    absl::flat_hash_map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> copies_by_call;
  };

  void enter_unit(const UnitTable* unit) {
    unit_ = unit;
    enclosing_ = {};
    if (unit == nullptr) return;
    const auto [entry, added] = units_.try_emplace(unit);
    rows_ = &entry->second;
    if (!added) return;
    *rows_ = {std::vector(unit->files.size(), no_index), std::vector(unit->functions.size(), no_index),
              std::vector(unit->scopes.size(), no_row)};
    std::vector<std::string>& producers = profile_.objects[object_].producers;
    const std::string_view producer = unit->text(unit->facts[0].producer);
    if (!producer.empty() && std::ranges::find(producers, producer) == producers.end())
      producers.emplace_back(producer);
  }

  /// Builds the chain of frames from the symbol inwards, all but the line of the innermost.
  void enter_scope(const CodeLocation& at) {
    scope_ = at.scope;
    symbol_ = at.symbol;
    chain_.clear();
    uint32_t root = at.scope;
    for (; root != no_row && unit_->scopes[root].inlined_into != no_row; root = unit_->scopes[root].inlined_into) {
      chain_.push_back(&unit_->scopes[root]);
    }
    enclosing_ = {symbol_function(at, root == no_row ? no_row : unit_->scopes[root].function)};
    for (size_t level = chain_.size(); level-- > 0;) {
      const UnitScope& scope = *chain_[level];
      const Index call = namer_.frame(
          {enclosing_.function, file(scope.call_file), scope.call_line, enclosing_.inlined_into, enclosing_.copy});
      enclosing_ = {.function = source_function(scope.function, at), .inlined_into = call, .copy = copy_number(scope)};
    }
  }

  uint32_t copy_number(const UnitScope& scope) {
    uint32_t& number = rows_->copy_numbers[&scope - unit_->scopes.data()];
    if (number == no_row) number = rows_->copies_by_call[{scope.inlined_into, scope.function, scope.call_line}]++;
    return number;
  }

  /// The function for the symbol at `at`. `described_as` is its row in the debug information, if it has one.
  Index symbol_function(const CodeLocation& at, uint32_t described_as) {
    const SymbolTable& table = symbols_.symbols();
    if (!table.has_name(at.symbol) && described_as != no_row) return source_function(described_as, at);
    const auto [entry, added] = function_of_symbol_.try_emplace(at.symbol);
    if (!added) return entry->second;
    Function function{at.symbol == no_row ? "(unknown)" : symbols_.symbol_name(at.symbol), no_index, 0, object_};
    if (described_as != no_row && unit_->functions[described_as].file != no_row) {
      function.file = file(unit_->functions[described_as].file);
      function.line = unit_->functions[described_as].line;
    } else if (unit_ != nullptr && at.symbol != no_row) {  // Assembly has lines but describes no functions.
      const AddressSpan first = span_at(unit_->lines, table.symbols[at.symbol].address);
      function.file = file(first.row);
      function.line = first.line;
    }
    entry->second = at.symbol == no_row ? namer_.function(std::move(function))
                                        : add_with_aliases(std::move(function), table.symbols[at.symbol]);
    return entry->second;
  }

  Index add_with_aliases(Function function, const TableSymbol& symbol) {
    const SymbolTable& table = symbols_.symbols();
    const std::vector<std::string_view> others =
        folded_.others_at(symbol.address, table.text(symbol.name), function.name);
    // The debug information at a shared address is that of any one of the functions.
    if (!others.empty()) std::tie(function.file, function.line) = place_of(symbol.address, table.text(symbol.name));
    const Index index = namer_.function(std::move(function));
    for (const std::string_view other : others) {
      const auto [file, line] = place_of(symbol.address, other);
      profile_.aliases.push_back({index, demangled(other), file, line});
    }
    // A candidate that was not chosen can run all the same, where the chosen one jumps into its middle.
    const bool was_entered = address_ == symbol.address;
    for (const SymbolAlias& alias : table.aliases_at(symbol.address)) {
      if (alias.kind != AliasKind::indirect || !was_entered) continue;
      profile_.aliases.push_back({.function = index, .name = demangled(table.text(alias.name)), .is_indirect = true});
    }
    return index;
  }

  /// The file and line that define one of the functions at a shared address.
  std::pair<Index, uint32_t> place_of(FileAddress address, std::string_view symbol) {
    const std::optional<Definition> found = folded_.definition(address, symbol);
    if (!found || found->function->file == no_row) return {no_index, 0};
    return {add_file(*found->unit, found->unit->files[found->function->file]), found->function->line};
  }

  Index source_function(uint32_t row, const CodeLocation& at) {
    if (rows_->functions[row] != no_index) return rows_->functions[row];
    UnitFunction described = unit_->functions[row];
    // Go does not say where an inlined function is defined, but its lines do.
    if (described.file == no_row && described.address != FileAddress::unknown)
      described.file = span_at(unit_->lines, described.address).row;
    if (described.file == no_row && at.scope != no_row && unit_->scopes[at.scope].function == row)
      described.file = at.file;
    const Index function =
        namer_.function({symbols_.function_name(*unit_, row), file(described.file), described.line, object_});
    // Without a file it is not remembered, because a later site may show where it is.
    if (described.file != no_row) rows_->functions[row] = function;
    return function;
  }

  Index file(uint32_t row) {
    if (row == no_row) return no_index;
    Index& index = rows_->files[row];
    if (index == no_index) index = add_file(*unit_, unit_->files[row]);
    return index;
  }

  Index add_file(const UnitTable& unit, const UnitFile& source) {
    const Index index = file_row(unit, source);
    if (index == no_index || profile_.files[index].path.starts_with('/') || namer_.origins_[index].packaged)
      return index;
    std::vector<Path>& folders = namer_.origins_[index].binary_folders;
    Path folder = symbols_.file().path().parent_path();
    if (std::ranges::count(folders, folder) == 0) folders.push_back(std::move(folder));
    return index;
  }

  Index file_row(const UnitTable& unit, const UnitFile& source) {
    const std::string_view spelling = unit.text(source.path);
    if (spelling.empty()) return no_index;
    if (const auto known = namer_.files_.find(as_key(spelling)); known != namer_.files_.end()) return known->second;
    std::string path = tidy_path(spelling);
    const Index index = namer_.files_.try_emplace(path, profile_.files.size()).first->second;
    if (spelling != path) namer_.files_.emplace(spelling, index);
    if (index < profile_.files.size()) return index;

    profile_.files.push_back({std::move(path), std::string(unit.text(unit.facts[0].directory))});
    namer_.origins_.push_back({.built = symbols_.file().modified(),
                               .md5 = source.has_md5 != 0 ? std::optional(source.md5) : std::nullopt,
                               .packaged = is_packaged_});
    return index;
  }

  CodeNamer& namer_;
  Profile& profile_;
  Index object_;
  ObjectSymbols& symbols_;
  FoldedFunctions folded_;
  bool is_packaged_;
  std::map<const UnitTable*, UnitRows> units_;
  absl::flat_hash_map<uint32_t, Index> function_of_symbol_;

  // These describe the last site. The next is usually in the same scope, and then needs no new chain of frames.
  FileAddress address_{};
  const UnitTable* unit_ = nullptr;
  UnitRows* rows_ = nullptr;
  uint32_t scope_ = no_row;
  uint32_t symbol_ = no_row;
  Frame enclosing_;
  std::vector<const UnitScope*> chain_;
};

CodeShares CodeNamer::name_from_file(std::span<Site> sites, Index object, ObjectSymbols& symbols) {
  // No frame is shared between objects. Without debug information, a function has only one.
  frames_.restart(sites.size() / (symbols.units().spans.empty() ? sites_for_each_function : sites_for_each_frame));
  FileWalk walk(*this, object, symbols);
  const auto earlier_aliases = std::ssize(profile_.aliases);
  const size_t events = profile_.site_costs.events();
  const std::span<const Count> counts = profile_.site_costs.counts();
  size_t next_count =
      (sites.empty() ? 0 : (sites.data() - profile_.sites.data()) * events) + profile_.column_of("Ir"_event);
  CodeShares shares;
  for (auto site = sites.begin(); site != sites.end();) {
    const CodeLocation at = symbols.locate(site->address);
    const Index frame = walk.frame_at(site->address, at);
    const FileAddress start = site->address;
    Count cost = 0;
    do {
      site->frame = frame;
      cost += counts[next_count];
      next_count += events;
      ++site;
    } while (site != sites.end() && start <= site->address && site->address < at.end);
    shares.total += cost;
    if (!symbols.symbols().has_name(at.symbol) && at.scope == no_row) shares.unnamed += cost;
    if (at.file != no_row) shares.with_lines += cost;
    if (at.unit != nullptr && at.unit->facts[0].optimised == Optimised::no) shares.unoptimised += cost;
  }
  const Object& described = profile_.objects[object];
  if (described.kind == ObjectKind::program || !is_packaged(described.path)) walk.note_lines_with_code();
  std::ranges::sort(profile_.objects[object].producers);
  // No function is shared between objects, so the aliases of earlier ones stay in front.
  const auto aliases = std::ranges::subrange(profile_.aliases.begin() + earlier_aliases, profile_.aliases.end());
  const auto key = [](const Alias& alias) { return std::tie(alias.function, alias.name, alias.file); };
  std::ranges::sort(aliases, {}, key);
  profile_.aliases.erase(std::ranges::unique(aliases, {}, key).begin(), profile_.aliases.end());
  return shares;
}

void CodeNamer::name_from_list(std::span<Site> sites, Index object, std::span<const GeneratedSymbol> symbols,
                               std::string_view otherwise) {
  std::vector<AddressRange> ranges;
  for (uint32_t row = 0; row < symbols.size(); ++row) {
    const GeneratedSymbol& symbol = symbols[row];
    if (symbol.object == object) ranges.push_back({symbol.address, symbol.address + symbol.size, row, row});
  }
  const std::vector<AddressSpan> spans = flatten(std::move(ranges));
  FileAddress start{};
  FileAddress end{};
  Index current = no_index;
  for (Site& site : sites) {
    if (site.address < start || site.address >= end) {
      start = site.address;
      end = highest_address;
      const uint32_t row = span_at(spans, start, end).row;
      current = row != no_row && symbols[row].script
                    ? script_frame(*symbols[row].script, object)
                    : frame({plain_function(std::string(row == no_row ? otherwise : symbols[row].name), object)});
    }
    site.frame = current;
  }
}

Index CodeNamer::script_frame(const protocol::ScriptFunction& script, Index object) {
  if (script_object_ == no_index) script_object_ = object;
  Index file = no_index;
  if (!script.file.empty()) {
    const std::string path = script.file.starts_with('/') ? tidy_path(script.file) : script.file;
    file = files_.try_emplace(path, profile_.files.size()).first->second;
    if (file == profile_.files.size()) {
      profile_.files.push_back({path});
      // A script is not built, so it cannot be stale. What is no absolute path is a label, as "<string>" is.
      origins_.push_back({.built = std::filesystem::file_time_type::max(), .packaged = true});
    }
  }
  return frame({function({script.name, file, script.line, script_object_}), file, script.line});
}

void CodeNamer::mark_line(Index file, uint32_t line, bool is_idle) {
  constexpr uint32_t most_lines = 1U << 24;  // Damaged debug information may give any number.
  if (line >= most_lines) return;
  if (file >= idle_lines_.size()) idle_lines_.resize(file + 1);
  std::vector<uint64_t>& words = idle_lines_[file];
  const size_t word = line / 64;
  const uint64_t bit = uint64_t{1} << (line % 64);
  if (word >= words.size() && is_idle) words.resize(word + 1);
  if (word < words.size()) words[word] = is_idle ? words[word] | bit : words[word] & ~bit;
}

void CodeNamer::list_lines_not_run() {
  for (const Frame& frame : profile_.frames) {
    if (frame.file < idle_lines_.size()) mark_line(frame.file, frame.line, false);
  }
  for (Index file = 0; file < idle_lines_.size(); ++file) {
    for (uint32_t word = 0; word < idle_lines_[file].size(); ++word) {
      for (uint64_t bits = idle_lines_[file][word]; bits != 0; bits &= bits - 1) {
        profile_.files[file].lines_not_run.push_back((word * 64) + std::countr_zero(bits));
      }
    }
  }
}

Index CodeNamer::function(Function function) {
  return *functions_.lazy_emplace(function, [&](const auto& add) {
    add(static_cast<Index>(profile_.functions.size()));
    profile_.functions.push_back(std::move(function));
  });
}

}  // namespace whittle
