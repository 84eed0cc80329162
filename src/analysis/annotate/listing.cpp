#include "analysis/annotate/listing.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "symbols/elf/instruction_set.h"

namespace whittle {
namespace {

std::vector<bool> frames_named(const Profile& profile, const AnnotatedSource& source, const std::string& typed) {
  const std::vector<bool> functions = functions_named(typed, profile);
  std::vector<std::vector<LineRange>> ranges;
  ranges.reserve(source.files.size());
  for (const AnnotatedFile& file : source.files) ranges.push_back(lines_named(typed, file));

  std::vector<bool> frames;
  for (const Frame& frame : profile.frames) {
    const auto holds_line = [&](const LineRange& range) {
      return range.first <= frame.line && frame.line <= range.last;
    };
    frames.push_back(functions[frame.function] || (frame.inlined_into != no_index && frames[frame.inlined_into]) ||
                     (frame.file != no_index && std::ranges::any_of(ranges[source.file_of[frame.file]], holds_line)));
  }
  if (std::ranges::count(frames, true) == 0) fail_on_unknown_name(typed);
  return frames;
}

/// Whether each of `sites` is to be shown.
std::vector<bool> choose_sites(const Profile& profile, const AnnotatedSource& source, const std::vector<Index>& sites,
                               const AnnotationRequest& request) {
  const bool all = request.names.empty() && (request.everything || request.limit == 0);
  std::vector<bool> chosen(sites.size(), all);
  for (const std::string& typed : request.names) {
    const std::vector<bool> frames = frames_named(profile, source, typed);
    for (size_t at = 0; at < sites.size(); ++at) chosen[at] = chosen[at] || frames[profile.sites[sites[at]].frame];
  }
  if (all || !request.names.empty()) return chosen;

  const auto cost = [&](size_t at) { return profile.site_costs[sites[at]][request.event]; };
  const auto symbol = [&](size_t at) { return profile.outermost(profile.sites[sites[at]].frame).function; };
  std::vector<size_t> hot(sites.size());
  std::iota(hot.begin(), hot.end(), 0);
  std::ranges::stable_sort(hot, std::greater(), cost);
  // The instructions of a loop all cost the same, and half a loop is of no use. So those that tie with the last one
  // within the limit are shown too, up to ten times the limit.
  const Count least = std::max<Count>(cost(hot[std::min(hot.size(), request.limit) - 1]), 1);
  for (size_t rank = 0; rank < std::min(hot.size(), 10 * request.limit) && cost(hot[rank]) >= least; ++rank) {
    const size_t at = hot[rank];
    const size_t end = std::min(sites.size(), at + request.context + 1);
    for (size_t near = at - std::min<size_t>(at, request.context); near < end; ++near) {
      if (symbol(near) == symbol(at)) chosen[near] = true;
    }
  }
  return chosen;
}

auto place_of(const Profile& profile) {
  return [&profile](Index site) { return std::pair(profile.sites[site].object, profile.sites[site].address); };
}

/// The symbol that holds the instruction at `address`, if that ran. `sites` are sorted by object and address.
Index symbol_at(const Profile& profile, const std::vector<Index>& sites, Index object, FileAddress address) {
  const auto found = std::ranges::equal_range(sites, std::pair(object, address), {}, place_of(profile));
  return found.empty() ? no_index : profile.outermost(profile.sites[found.front()].frame).function;
}

std::vector<ListedSymbol> list_chosen_instructions(const Profile& profile, const AnnotationRequest& request) {
  const InstructionSet* const instruction_set = find_instruction_set(profile.architecture);
  const AnnotatedSource source = annotate_source(profile, request.event);
  std::vector<Index> sites(profile.sites.size());
  std::iota(sites.begin(), sites.end(), 0);
  std::ranges::stable_sort(sites, {}, place_of(profile));
  const std::vector<bool> chosen = choose_sites(profile, source, sites, request);

  std::map<Index, ListedSymbol> symbols;
  for (size_t at = 0; at < sites.size(); ++at) {
    const Site& site = profile.sites[sites[at]];
    const Index function = profile.outermost(site.frame).function;
    ListedSymbol& symbol = symbols.try_emplace(function, function, Costs(profile.events.size())).first->second;
    add_costs(symbol.total, profile.site_costs[sites[at]]);
    if (!chosen[at]) continue;

    const Frame& frame = profile.frames[site.frame];
    ListedInstruction instruction{.site = sites[at], .line = frame.line};
    if (site.length != 0 && instruction_set != nullptr) {
      DecodedInstruction decoded = instruction_set->decode({site.bytes.data(), site.length}, site.address);
      instruction.text = std::move(decoded.text);
      const Index target = decoded.target ? symbol_at(profile, sites, site.object, *decoded.target) : no_index;
      if (target != function) instruction.target = target;
    }
    if (!symbol.instructions.empty()) {
      const Site& previous = profile.sites[symbol.instructions.back().site];
      instruction.after_gap =
          previous.length == 0 ? !chosen[at - 1] : previous.address + previous.length < site.address;
    }
    if (frame.file != no_index) {
      const AnnotatedFile& file = source.files[source.file_of[frame.file]];
      instruction.file = file.path;
      instruction.source = without_indentation(file.text[frame.line]);
    }
    symbol.instructions.push_back(std::move(instruction));
  }

  std::vector<ListedSymbol> listed;
  for (auto& [function, symbol] : symbols) {
    if (!symbol.instructions.empty()) listed.push_back(std::move(symbol));
  }
  std::ranges::stable_sort(listed, std::greater(),
                           [&](const ListedSymbol& symbol) { return symbol.total[request.event]; });
  return listed;
}

}  // namespace

std::optional<std::string> disassembly_problem(const Profile& profile) {
  if (find_instruction_set(profile.architecture) != nullptr) return std::nullopt;
  if (std::ranges::all_of(profile.sites, [](const Site& site) { return site.length == 0; })) return std::nullopt;
  return fmt::format("this whittle cannot disassemble the profile's instructions, which are for {}",
                     architecture_name(profile.architecture));
}

std::vector<ListedSymbol> list_all_instructions(const Profile& profile) {
  return list_chosen_instructions(profile, {.everything = true});
}

std::vector<ListedSymbol> list_instructions(const Profile& profile, const AnnotationRequest& request) {
  if (!profile.has_addresses()) {
    throw bad_input(
        "this profile has costs by line only; --asm needs the native engine, or Callgrind's --dump-instr=yes");
  }
  if (const std::optional<std::string> problem = disassembly_problem(profile)) {
    throw bad_input("{}; leave out --asm, or use the whittle that made the profile", *problem);
  }
  return list_chosen_instructions(profile, request);
}

}  // namespace whittle
