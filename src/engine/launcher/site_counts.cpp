#include "engine/launcher/site_counts.h"

#include <algorithm>
#include <utility>

namespace whittle::launcher {
namespace {

constexpr size_t most_versions = 32;

ObjectAddress address_of(const Site& site) { return {site.object, site.address}; }

bool is_system_call(std::span<const uint8_t> instruction) {
  const std::string_view bytes(reinterpret_cast<const char*>(instruction.data()), instruction.size());
  constexpr std::string_view opcode = "\x0f\x05";
  constexpr std::string_view prefixes =
      "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf2\xf3"
      "\x40\x41\x42\x43\x44\x45\x46\x47\x48\x49\x4a\x4b\x4c\x4d\x4e\x4f";
  return bytes.ends_with(opcode) && bytes.find_first_not_of(prefixes) == bytes.size() - opcode.size();
}

Index site_at_or_before(const Profile& profile, ObjectAddress where) {
  const auto after = std::ranges::upper_bound(profile.sites, where, {}, address_of);
  if (after == profile.sites.begin() || std::prev(after)->object != where.object) return no_index;
  return static_cast<Index>(std::prev(after) - profile.sites.begin());
}

/// There must be some site.
Index site_near(const Profile& profile, ObjectAddress where) {
  if (const Index before = site_at_or_before(profile, where); before != no_index) return before;
  const size_t after = std::ranges::upper_bound(profile.sites, where, {}, address_of) - profile.sites.begin();
  return static_cast<Index>(std::min(after, profile.sites.size() - 1));
}

}  // namespace

InstructionRun SiteCounts::code_of(const CountedRun& run) const {
  const uint8_t* const lengths = &pool_[run.pool_offset];
  return {{lengths, run.instructions}, {lengths + run.instructions, run.size}};
}

void SiteCounts::start_batch() {
  for (; indexed_ < runs_.size(); ++indexed_) {
    uint32_t& latest = latest_by_start_.try_emplace(runs_[indexed_].start, no_index).first->second;
    runs_[indexed_].same_start = std::exchange(latest, indexed_);
  }
}

void SiteCounts::append(ObjectAddress start, const InstructionRun& code, Count times) {
  runs_.push_back({start, times, static_cast<uint32_t>(pool_.size()), static_cast<uint16_t>(code.lengths.size()),
                   static_cast<uint16_t>(code.bytes.size()), no_index});
  pool_.insert(pool_.end(), code.lengths.begin(), code.lengths.end());
  pool_.insert(pool_.end(), code.bytes.begin(), code.bytes.end());
  if (merging_ == Merging::at_once) start_batch();
}

void SiteCounts::add_to_shared_sites(ObjectAddress start, InstructionRun code, Count times) {
  while (!code.lengths.empty()) {
    const uint8_t length = code.lengths.front();
    const InstructionRun instruction = code.take_bytes(length);
    const auto [site, is_new] =
        shared_sites_.try_emplace({start, length, is_system_call(instruction.bytes)}, runs_.size());
    if (is_new) append(start, instruction, 0);
    runs_[site->second].times += times;
    start.address += length;
  }
}

void SiteCounts::add(ObjectAddress start, const InstructionRun& code, Count times) {
  if (times == 0 || code.lengths.empty()) return;
  const auto latest = latest_by_start_.find(start);
  uint32_t known = latest == latest_by_start_.end() ? no_index : latest->second;
  for (size_t versions = 0; versions < most_versions; ++versions) {
    if (known == no_index) return append(start, code, times);
    CountedRun& run = runs_[known];
    if (std::ranges::equal(code.bytes, code_of(run).bytes)) {
      run.times += times;
      return;
    }
    known = run.same_start;
  }
  add_to_shared_sites(start, code, times);
}

void SiteCounts::add(ObjectAddress where, Event event, Count count) {
  if (count != 0) probes_[{where, event}] += count;
}

void SiteCounts::add_all(const SiteCounts& other) {
  start_batch();
  for (const auto& [likeness, run] : other.shared_sites_) {
    add_to_shared_sites(other.runs_[run].start, other.code_of(other.runs_[run]), 0);
  }
  for (const CountedRun& run : other.runs_) add(run.start, other.code_of(run), run.times);
  for (const auto& [key, count] : other.probes_) probes_[key] += count;
}

std::vector<bool> SiteCounts::objects_used(size_t objects) const {
  std::vector<bool> used(objects);
  for (const CountedRun& run : runs_) used[run.start.object] = true;
  return used;
}

/// Runs come in order of their starts, so one that overlaps others belongs among the last few sites.
void SiteCounts::expand(const CountedRun& run, Index final_object, Expansion& into) const {
  auto& [sites, counts] = into;
  size_t at = sites.size();
  while (at > 0 && address_of(sites[at - 1]) >= ObjectAddress{final_object, run.start.address}) --at;
  const InstructionRun code = code_of(run);
  size_t offset = 0;
  for (const uint8_t length : code.lengths) {
    Site site{.address = run.start.address + offset, .object = final_object, .length = length};
    std::span<const uint8_t> bytes = code.bytes.subspan(offset, length);
    if (!shared_sites_.empty()) {
      const auto shared = shared_sites_.find({{run.start.object, site.address}, length, is_system_call(bytes)});
      if (shared != shared_sites_.end()) bytes = code_of(runs_[shared->second]).bytes;
    }
    std::ranges::copy(bytes, site.bytes.begin());
    while (at < sites.size() && address_of(sites[at]) <= address_of(site) && sites[at] != site) ++at;
    if (at == sites.size()) {
      sites.push_back(site);
      counts.push_back(0);
    } else if (sites[at] != site) {
      sites.insert(sites.begin() + static_cast<ptrdiff_t>(at), site);
      counts.insert(counts.begin() + static_cast<ptrdiff_t>(at), 0);
    }
    counts[at] += run.times;
    ++at;
    offset += length;
  }
}

std::vector<SiteCounts::CountedRun> SiteCounts::ordered_runs(std::span<const Index> final_objects) const {
  std::vector<CountedRun> ordered = runs_;
  std::ranges::sort(ordered, {}, [&](const CountedRun& run) {
    return std::tuple(final_objects[run.start.object], run.start.address, run.pool_offset);
  });
  return ordered;
}

SiteCounts::Expansion SiteCounts::expand_all(std::span<const CountedRun> ordered,
                                             std::span<const Index> final_objects) const {
  size_t instructions = 0;
  for (const CountedRun& run : ordered) instructions += run.instructions;
  Expansion expansion;
  expansion.sites.reserve(instructions);
  expansion.counts.reserve(instructions);
  for (const CountedRun& run : ordered) expand(run, final_objects[run.start.object], expansion);
  return expansion;
}

/// A batch is not merged with itself, unless it turns out to have too many runs at one address.
SiteCounts::Expansion SiteCounts::merge_and_expand(std::span<const Index> final_objects) const {
  const std::vector<CountedRun> ordered = ordered_runs(final_objects);
  for (size_t run = most_versions; run < ordered.size(); ++run) {
    if (ordered[run].start != ordered[run - most_versions].start) continue;
    SiteCounts merged(Merging::at_once);
    merged.add_all(*this);
    return merged.expand_all(merged.ordered_runs(final_objects), final_objects);
  }
  return expand_all(ordered, final_objects);
}

void SiteCounts::write_to(Profile& profile, std::span<const Index> final_objects, Index vdso) const {
  auto [sites, counts] = merge_and_expand(final_objects);
  size_t kept = 0;
  for (size_t site = 0; site < sites.size(); ++site) {
    if (counts[site] <= 0) continue;
    sites[kept] = sites[site];
    counts[kept] = counts[site];
    ++kept;
  }
  sites.resize(kept);
  profile.sites = std::move(sites);

  std::array<size_t, event_table.size()> columns{};
  for (size_t column = 0; column < profile.events.size(); ++column) {
    columns[find_event_row(profile.events[column]) - event_table.data()] = column;
  }
  profile.site_costs = CostTable(profile.events.size(), kept);
  for (size_t site = 0; site < kept; ++site) {
    const std::span<Count> costs = profile.site_costs[site];
    costs[columns[index("Ir"_event)]] = counts[site];
    if (is_system_call(std::span(profile.sites[site].bytes).first(profile.sites[site].length)) &&
        profile.sites[site].object != vdso) {
      costs[columns[index("Sys"_event)]] = counts[site];
    }
  }
  // An instruction that died half way may have iterations or misses but no site. A neighbour takes them.
  for (const auto& [key, count] : probes_) {
    const auto& [where, event] = key;
    if (kept == 0 || count < 0) continue;
    const Index site = site_near(profile, {final_objects[where.object], where.address});
    profile.site_costs[site][columns[index(event)]] += count;
  }
}

Index site_at(const Profile& profile, ObjectAddress where) {
  const Index site = site_at_or_before(profile, where);
  return site != no_index && profile.sites[site].address == where.address ? site : no_index;
}

Index site_holding(const Profile& profile, ObjectAddress where) {
  const Index site = site_at_or_before(profile, where);
  return site != no_index && where.address - profile.sites[site].address < profile.sites[site].length ? site : no_index;
}

}  // namespace whittle::launcher
