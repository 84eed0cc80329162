#include "engine/launcher/site_counts.h"

#include <algorithm>
#include <utility>

namespace whittle::launcher {
namespace {

constexpr size_t most_versions = 32;
/// An object is folded once its runs have `spare_bytes` more than would cover its granules `most_layers` times.
constexpr uint64_t spare_bytes = 256 << 10;
constexpr uint64_t most_layers = 4;
constexpr uint64_t granule_bytes = 256;

ObjectAddress address_of(const Site& site) { return {site.object, site.address}; }

InstructionKind kind_of(std::span<const uint8_t> instruction) {
  static constexpr auto is_prefix = [] {
    std::array<bool, 256> table{};
    for (const int byte : {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3}) table[byte] = true;
    std::fill_n(&table[0x40], 16, true);
    return table;
  }();
  while (!instruction.empty() && is_prefix[instruction.front()]) instruction = instruction.subspan(1);
  if (instruction.size() < 2) return InstructionKind::other;
  const bool is_escaped = instruction[0] == 0x0f;
  if (is_escaped && instruction[1] == 0x05) return InstructionKind::system_call;
  // The last four are `loop` and its kin.
  const bool is_branch =
      is_escaped ? instruction[1] >> 4 == 8 : instruction[0] >> 4 == 7 || instruction[0] >> 2 == 0xe0 >> 2;
  return is_branch ? InstructionKind::conditional_branch : InstructionKind::other;
}

Index site_at_or_before(const Profile& profile, ObjectAddress where) {
  const auto after = std::ranges::upper_bound(profile.sites, where, {}, address_of);
  if (after == profile.sites.begin() || std::prev(after)->object != where.object) return no_index;
  return static_cast<Index>(std::prev(after) - profile.sites.begin());
}

}  // namespace

InstructionRun SiteCounts::code_of(const CountedRun& run) const {
  const uint8_t* const lengths = &pool_[run.pool_offset];
  return {{lengths, run.instructions}, {lengths + run.instructions, run.size}};
}

void SiteCounts::add_to_footprint(const CountedRun& run) {
  Footprint& footprint = footprints_[run.start.object];
  footprint.bytes += run.size;
  const uint64_t start = value(run.start.address);
  for (uint64_t granule = start / granule_bytes; granule <= (start + run.size - 1) / granule_bytes; ++granule) {
    footprint.granules.insert(granule);
  }
  if (footprint.bytes > spare_bytes + (most_layers * granule_bytes * footprint.granules.size())) {
    folded_objects_.insert(run.start.object);
  }
}

void SiteCounts::start_batch() {
  for (; indexed_ < runs_.size(); ++indexed_) {
    CountedRun& run = runs_[indexed_];
    if (merge(run.start, code_of(run), run.passages)) {
      run.passages = {};
      continue;
    }
    run.same_start = std::exchange(latest_by_start_.try_emplace(run.start, no_index).first->second, indexed_);
    add_to_footprint(run);
  }
}

void SiteCounts::add_to_shared_sites(ObjectAddress start, InstructionRun code, Passages passages) {
  while (!code.lengths.empty()) {
    const uint8_t length = code.lengths.front();
    const InstructionRun instruction = code.take_bytes(length);
    const auto [site, is_new] =
        shared_sites_.try_emplace({start.address, start.object, length, kind_of(instruction.bytes)});
    if (is_new) std::ranges::copy(instruction.bytes, site->second.bytes.begin());
    site->second.passages += {passages.times, code.lengths.empty() ? passages.falls : 0};
    start.address += length;
  }
}

bool SiteCounts::merge(ObjectAddress start, const InstructionRun& code, Passages passages) {
  const auto latest = latest_by_start_.find(start);
  size_t versions = 0;
  for (uint32_t known = latest == latest_by_start_.end() ? no_index : latest->second; known != no_index; ++versions) {
    CountedRun& run = runs_[known];
    if (std::ranges::equal(code.bytes, code_of(run).bytes)) {
      run.passages += passages;
      return true;
    }
    known = run.same_start;
  }
  if (versions < most_versions && !folded_objects_.contains(start.object)) return false;
  add_to_shared_sites(start, code, passages);
  return true;
}

void SiteCounts::add(ObjectAddress start, const InstructionRun& code, Passages passages) {
  if (passages.is_none() || code.lengths.empty() || merge(start, code, passages)) return;
  runs_.push_back({start, passages, static_cast<uint32_t>(pool_.size()), static_cast<uint16_t>(code.lengths.size()),
                   static_cast<uint16_t>(code.bytes.size()), no_index});
  pool_.insert(pool_.end(), code.lengths.begin(), code.lengths.end());
  pool_.insert(pool_.end(), code.bytes.begin(), code.bytes.end());
  if (merging_ == Merging::at_once) start_batch();
}

void SiteCounts::add(ObjectAddress where, Event event, Count count) {
  if (count != 0) probes_[{where, event}] += count;
}

void SiteCounts::add_all(const SiteCounts& other) {
  start_batch();
  folded_objects_.insert(other.folded_objects_.begin(), other.folded_objects_.end());
  for (const auto& [likeness, site] : other.shared_sites_) {
    shared_sites_.try_emplace(likeness, SharedSite{.bytes = site.bytes}).first->second.passages += site.passages;
  }
  for (const CountedRun& run : other.runs_) add(run.start, other.code_of(run), run.passages);
  for (const auto& [key, count] : other.probes_) probes_[key] += count;
}

void SiteCounts::for_each_run(absl::FunctionRef<void(ObjectAddress, InstructionRun, Passages)> visit) const {
  for (const CountedRun& run : runs_) {
    if (!run.passages.is_none()) visit(run.start, code_of(run), run.passages);
  }
  for (const auto& [likeness, site] : shared_sites_) {
    const auto& [address, object, length, kind] = likeness;
    visit({object, address}, {{&length, 1}, std::span(site.bytes).first(length)}, site.passages);
  }
}

void SiteCounts::for_each_probe(absl::FunctionRef<void(ObjectAddress, Event, Count)> visit) const {
  for (const auto& [key, count] : probes_) visit(key.first, key.second, count);
}

std::vector<bool> SiteCounts::objects_used(size_t objects) const {
  std::vector<bool> used(objects);
  for (const CountedRun& run : runs_) used[run.start.object] = true;
  for (const auto& [likeness, site] : shared_sites_) used[std::get<1>(likeness)] = true;
  return used;
}

std::vector<SiteCounts::CountedRun> SiteCounts::ordered_runs(std::span<const Index> final_objects) const {
  std::vector<CountedRun> ordered = runs_;
  std::erase_if(ordered, [](const CountedRun& run) { return run.passages.is_none(); });
  std::ranges::sort(ordered, {}, [&](const CountedRun& run) {
    return std::pair(final_objects[run.start.object], run.start.address);
  });
  return ordered;
}

/// Whether indexing these runs could make any of them share sites.
bool SiteCounts::is_crowded(std::span<const CountedRun> ordered) {
  uint64_t overlapping_bytes = 0;
  ObjectAddress covered;
  for (size_t position = 0; position < ordered.size(); ++position) {
    const CountedRun& run = ordered[position];
    if (position >= most_versions && run.start == ordered[position - most_versions].start) return true;
    if (covered.object != run.start.object || covered.address < run.start.address) covered = run.start;
    overlapping_bytes += std::min<uint64_t>(run.size, covered.address - run.start.address);
    covered.address = std::max(covered.address, run.start.address + run.size);
  }
  return overlapping_bytes > spare_bytes;
}

/// Moves the runs of folded objects to shared sites, and returns the others in order. The last batch is merged with
/// itself only if it is crowded.
std::vector<SiteCounts::CountedRun> SiteCounts::unfolded_runs(std::span<const Index> final_objects) {
  std::vector<CountedRun> ordered = ordered_runs(final_objects);
  if (indexed_ < runs_.size() && is_crowded(ordered)) {
    start_batch();
    ordered = ordered_runs(final_objects);
  }
  const auto is_folded = [&](const CountedRun& run) { return folded_objects_.contains(run.start.object); };
  for (const CountedRun& run : ordered) {
    if (is_folded(run)) add_to_shared_sites(run.start, code_of(run), run.passages);
  }
  std::erase_if(ordered, is_folded);
  return ordered;
}

/// Turns runs, which come in order of their starts, and the shared sites into one list in order of address. The
/// instructions of runs that overlap are held back, and sorted when a run starts beyond them all.
class SiteCounts::Expansion {
 public:
  Expansion(SharedSites shared, std::span<const Index> final_objects, size_t instructions)
      : final_objects_(final_objects), shared_(std::move(shared)) {
    sites.reserve(instructions + shared_.size());
    counts.reserve(instructions + shared_.size());
    shared_left_.reserve(shared_.size());
    for (const auto& entry : shared_) shared_left_.push_back(&entry);
    std::ranges::sort(shared_left_, std::greater(), [&](const auto* entry) {
      return std::pair(final_objects_[std::get<1>(entry->first)], entry->first);
    });
  }

  void add(ObjectAddress start, const InstructionRun& code, Passages of_run) {
    const Index object = final_objects_[start.object];
    if (ObjectAddress{object, start.address} >= held_end_) release_held();
    held_end_ = std::max(held_end_, {object, start.address + code.bytes.size()});
    ++held_runs_;
    size_t offset = 0;
    for (const uint8_t length : code.lengths) {
      const FileAddress address = start.address + offset;
      const std::span<const uint8_t> bytes = code.bytes.subspan(offset, length);
      offset += length;
      const Passages passages{of_run.times, offset == code.bytes.size() ? of_run.falls : 0};
      const auto shared =
          shared_.empty() ? shared_.end() : shared_.find({address, start.object, length, kind_of(bytes)});
      if (shared != shared_.end()) {
        shared->second.passages += passages;
        continue;
      }
      held_.push_back({{.address = address, .object = object, .length = length}, passages});
      std::ranges::copy(bytes, held_.back().site.bytes.begin());
    }
  }

  void finish() {
    release_held();
    release_shared_up_to({no_index, FileAddress{}});
    shared_ = SharedSites();
  }

  std::vector<Site> sites;
  std::vector<Count> counts;  ///< How often each site ran, which is at least once.
  std::vector<Branch> branches;
  std::vector<Index> system_calls;

 private:
  struct CountedSite {
    Site site;
    Passages passages;
  };

  void append(const Site& site, Passages passages) {
    const auto [times, falls] = passages;
    if (times <= 0) return;
    const auto number = static_cast<Index>(sites.size());
    const InstructionKind kind = kind_of(std::span(site.bytes).first(site.length));
    if (kind == InstructionKind::system_call) system_calls.push_back(number);
    // After SIGKILL, the flow may not add up.
    if (kind == InstructionKind::conditional_branch)
      branches.push_back({number, times - std::clamp<Count>(falls, 0, times)});
    sites.push_back(site);
    counts.push_back(times);
  }

  void release_shared_up_to(ObjectAddress limit) {
    for (; !shared_left_.empty(); shared_left_.pop_back()) {
      const auto& [likeness, shared] = *shared_left_.back();
      const auto [address, object, length, kind] = likeness;
      const Site site{.address = address, .object = final_objects_[object], .length = length, .bytes = shared.bytes};
      if (address_of(site) > limit) return;
      append(site, shared.passages);
    }
  }

  void release_held() {
    if (std::exchange(held_runs_, 0) > 1) {
      std::ranges::sort(held_, {},
                        [](const CountedSite& each) { return std::tie(each.site.address, each.site.bytes); });
    }
    for (auto next = held_.begin(); next != held_.end();) {
      const Site& site = next->site;
      Passages passages;
      for (; next != held_.end() && next->site == site; ++next) passages += next->passages;
      release_shared_up_to(address_of(site));
      append(site, passages);
    }
    held_.clear();
  }

  std::span<const Index> final_objects_;
  SharedSites shared_;
  std::vector<const SharedSites::value_type*> shared_left_;  ///< The last has the lowest address.
  std::vector<CountedSite> held_;
  size_t held_runs_ = 0;
  ObjectAddress held_end_{0, FileAddress{}};
};

/// Frees each table as soon as it has served, since a JIT compiler may have used millions of addresses.
SiteCounts::Expansion SiteCounts::expand(std::span<const Index> final_objects) {
  const std::vector<CountedRun> ordered = unfolded_runs(final_objects);
  runs_ = std::vector<CountedRun>();
  latest_by_start_ = decltype(latest_by_start_)();
  size_t instructions = 0;
  for (const CountedRun& run : ordered) instructions += run.instructions;
  Expansion expansion(std::move(shared_sites_), final_objects, instructions);
  for (const CountedRun& run : ordered) expansion.add(run.start, code_of(run), run.passages);
  expansion.finish();
  pool_ = std::vector<uint8_t>();
  return expansion;
}

void SiteCounts::write_to(Profile& profile, std::span<const Index> final_objects, Index vdso) && {
  Expansion expansion = expand(final_objects);
  profile.sites = std::move(expansion.sites);
  const std::vector<Count>& counts = expansion.counts;
  const size_t kept = counts.size();

  std::array<size_t, event_table.size()> columns{};
  for (size_t column = 0; column < profile.events.size(); ++column) {
    columns[find_event_row(profile.events[column]) - event_table.data()] = column;
  }
  profile.site_costs = CostTable(profile.events.size(), kept);
  for (size_t site = 0; site < kept; ++site) profile.site_costs[site][columns[index("Ir"_event)]] = counts[site];
  for (const Index site : expansion.system_calls) {
    if (profile.sites[site].object != vdso) profile.site_costs[site][columns[index("Sys"_event)]] = counts[site];
  }
  profile.branches = std::move(expansion.branches);
  // An instruction that died half way may have iterations or misses but no site. A neighbour takes them.
  for (const auto& [key, count] : probes_) {
    const auto& [where, event] = key;
    if (kept == 0 || count < 0) continue;
    const Index site = site_near(profile, {final_objects[where.object], where.address});
    profile.site_costs[site][columns[index(event)]] += count;
  }
}

Index site_holding(const Profile& profile, ObjectAddress where) {
  const Index site = site_at_or_before(profile, where);
  return site != no_index && where.address - profile.sites[site].address < profile.sites[site].length ? site : no_index;
}

Index site_from(const Profile& profile, ObjectAddress where) {
  const auto next = std::ranges::lower_bound(profile.sites, where, {}, address_of);
  return next != profile.sites.end() && next->object == where.object ? static_cast<Index>(next - profile.sites.begin())
                                                                     : no_index;
}

Index site_near(const Profile& profile, ObjectAddress where) {
  if (const Index before = site_at_or_before(profile, where); before != no_index) return before;
  const size_t after = std::ranges::upper_bound(profile.sites, where, {}, address_of) - profile.sites.begin();
  return static_cast<Index>(std::min(after, profile.sites.size() - 1));
}

}  // namespace whittle::launcher
