#include "engine/launcher/site_counts.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

namespace whittle::launcher {
namespace {

constexpr size_t most_versions = 32;
/// An object is folded once its runs have `spare_bytes` more than would cover its granules `most_layers` times.
constexpr uint64_t spare_bytes = 256 << 10;
constexpr uint64_t most_layers = 4;
constexpr uint64_t granule_bytes = 256;

ObjectAddress address_of(const Site& site) { return {site.object, site.address}; }

constexpr auto is_prefix = [] {
  std::array<bool, 256> table{};
  for (const int byte : {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3}) table[byte] = true;
  std::fill_n(&table[0x40], 16, true);
  return table;
}();

/// False for most instructions whose kind is `other`, and for no others. It reads three bytes, whatever the length.
bool may_be_special(const uint8_t* instruction) {
  static constexpr auto needs_look = [] {
    std::array<bool, 256> plain = is_prefix;
    std::fill_n(&plain[0x70], 16, true);
    std::fill_n(&plain[0xe0], 4, true);
    std::array<bool, 256> escaped{};
    escaped[0x05] = true;
    std::fill_n(&escaped[0x80], 16, true);
    return std::array{plain, escaped};
  }();
  const uint8_t* const opcode = instruction + (instruction[0] >> 4 == 4 ? 1 : 0);  // Past a REX prefix.
  const size_t escapes = opcode[0] == 0x0f ? 1 : 0;
  return needs_look[escapes][opcode[escapes]];
}

InstructionKind kind_of(std::span<const uint8_t> instruction) {
  while (!instruction.empty() && is_prefix[instruction.front()]) instruction = instruction.subspan(1);
  if (instruction.size() < 2) return InstructionKind::other;
  const bool is_escaped = instruction[0] == 0x0f;
  if (is_escaped && instruction[1] == 0x05) return InstructionKind::system_call;
  // The last four are `loop` and its kin.
  const bool is_branch =
      is_escaped ? instruction[1] >> 4 == 8 : instruction[0] >> 4 == 7 || instruction[0] >> 2 == 0xe0 >> 2;
  return is_branch ? InstructionKind::conditional_branch : InstructionKind::other;
}

/// A site's length and its bytes, which lie together, as two words.
using Encoding = std::array<uint64_t, 2>;
static_assert(offsetof(Site, bytes) == offsetof(Site, length) + 1 && sizeof(Site::bytes) + 1 == sizeof(Encoding));

/// Reads the byte before the instruction, and 15 from its start.
Encoding encoding_at(const uint8_t* instruction, uint8_t length) {
  static constexpr auto masks = [] {
    std::array<Encoding, sizeof(Encoding)> table{};
    for (size_t size = 0; size < table.size(); ++size) {
      for (size_t byte = 1; byte <= size; ++byte) table[size][byte / 8] |= uint64_t{0xff} << (byte % 8 * 8);
    }
    return table;
  }();
  Encoding words;
  std::memcpy(words.data(), instruction - 1, sizeof words);
  return {(words[0] & masks[length][0]) | length, words[1] & masks[length][1]};
}

Encoding encoding_of(const Site& site) {
  Encoding words;
  std::memcpy(words.data(), reinterpret_cast<const char*>(&site) + offsetof(Site, length), sizeof words);
  return words;
}

void set_encoding(Site& site, Encoding words) {
  char* const start = reinterpret_cast<char*>(&site) + offsetof(Site, length);
  std::memcpy(start, words.data(), sizeof words[0]);
  std::memcpy(start + sizeof words[0], &words[1], sizeof words[1]);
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

void SiteCounts::add_to_index(ObjectRuns& object, uint32_t number) {
  CountedRun& run = runs_[number];
  run.same_start = std::exchange(object.latest_by_start.try_emplace(run.start.address, no_index).first->second, number);
  object.bytes += run.size;
  const uint64_t start = value(run.start.address);
  for (uint64_t granule = start / granule_bytes; granule <= (start + run.size - 1) / granule_bytes; ++granule) {
    object.granules.insert(granule);
  }
  if (object.bytes > spare_bytes + (most_layers * granule_bytes * object.granules.size())) object.is_folded = true;
}

void SiteCounts::index_waiting(ObjectRuns& object) {
  for (const uint32_t number : std::exchange(object.waiting, {})) {
    CountedRun& run = runs_[number];
    if (merge(object, run.start, code_of(run), run.passages)) {
      run.passages = {};
    } else {
      add_to_index(object, number);
    }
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

bool SiteCounts::merge(ObjectRuns& object, ObjectAddress start, const InstructionRun& code, Passages passages) {
  if (object.latest_by_start.empty() && !object.is_folded) return false;
  const auto latest = object.latest_by_start.find(start.address);
  size_t versions = 0;
  for (uint32_t known = latest == object.latest_by_start.end() ? no_index : latest->second; known != no_index;
       ++versions) {
    CountedRun& run = runs_[known];
    if (std::ranges::equal(code.bytes, code_of(run).bytes)) {
      run.passages += passages;
      return true;
    }
    known = run.same_start;
  }
  if (versions < most_versions && !object.is_folded) return false;
  add_to_shared_sites(start, code, passages);
  return true;
}

void SiteCounts::add(ObjectAddress start, const InstructionRun& code, Passages passages) {
  if (passages.is_none() || code.lengths.empty()) return;
  ObjectRuns& object = objects_[start.object];
  const bool is_at_once = merging_ == Merging::at_once;
  if (std::exchange(object.batch, batch_) != batch_ || is_at_once) index_waiting(object);
  if (merge(object, start, code, passages)) return;
  const auto number = static_cast<uint32_t>(runs_.size());
  runs_.push_back({start, passages, static_cast<uint32_t>(pool_.size()), static_cast<uint16_t>(code.lengths.size()),
                   static_cast<uint16_t>(code.bytes.size()), no_index});
  pool_.insert(pool_.end(), code.lengths.begin(), code.lengths.end());
  pool_.insert(pool_.end(), code.bytes.begin(), code.bytes.end());
  if (is_at_once) {
    add_to_index(object, number);
  } else {
    object.waiting.push_back(number);
  }
}

void SiteCounts::add(ObjectAddress where, Event event, Count count) {
  if (count != 0) probes_[{where, event}] += count;
}

void SiteCounts::add_all(const SiteCounts& other) {
  start_batch();
  for (const auto& [number, theirs] : other.objects_) {
    ObjectRuns& object = objects_[number];
    index_waiting(object);
    object.is_folded |= theirs.is_folded;
  }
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
  for (const auto& [number, object] : objects_) used[number] = !object.waiting.empty() || object.bytes != 0;
  for (const auto& [likeness, site] : shared_sites_) used[std::get<1>(likeness)] = true;
  return used;
}

std::vector<Place> SiteCounts::ordered_runs(std::span<const Index> final_objects) const {
  std::vector<Place> places;
  places.reserve(runs_.size());
  for (uint32_t number = 0; number < runs_.size(); ++number) {
    const CountedRun& run = runs_[number];
    if (!run.passages.is_none()) places.push_back({value(run.start.address), final_objects[run.start.object], number});
  }
  sort_places(places);
  return places;
}

/// Whether indexing these runs of one object could make any of them share sites. For it to be folded, the bytes that
/// start in each granule, beyond `most_layers` of them, must add up to more than `spare_bytes`.
bool SiteCounts::is_crowded(std::span<const Place> ordered) const {
  constexpr uint64_t allowance = most_layers * granule_bytes;
  uint64_t excess = 0;
  for (size_t position = 0; position < ordered.size();) {
    const uint64_t granule = ordered[position].address / granule_bytes;
    uint64_t bytes = 0;
    for (; position < ordered.size() && ordered[position].address / granule_bytes == granule; ++position) {
      if (position >= most_versions && ordered[position].address == ordered[position - most_versions].address)
        return true;
      bytes += runs_[ordered[position].item].size;
    }
    excess += bytes - std::min(bytes, allowance);
  }
  return excess > spare_bytes;
}

/// Moves the runs of folded objects to shared sites, and returns the others in order. An object's last batch is merged
/// with itself only if it is crowded.
std::vector<Place> SiteCounts::unfolded_runs(std::span<const Index> final_objects) {
  std::vector<Place> ordered = ordered_runs(final_objects);
  bool has_merged = false;
  for (std::span<const Place> left = ordered; !left.empty();) {
    const auto end = std::ranges::upper_bound(left, left.front().object, {}, &Place::object);
    ObjectRuns& object = objects_[runs_[left.front().item].start.object];
    if (!object.waiting.empty() && is_crowded({left.begin(), end})) {
      index_waiting(object);
      has_merged = true;
    }
    left = {end, left.end()};
  }
  if (has_merged) ordered = ordered_runs(final_objects);
  if (std::ranges::none_of(objects_, [](const auto& entry) { return entry.second.is_folded; })) return ordered;

  const auto is_folded = [&](const Place& place) { return objects_[runs_[place.item].start.object].is_folded; };
  for (const Place& place : ordered) {
    const CountedRun& run = runs_[place.item];
    if (is_folded(place)) add_to_shared_sites(run.start, code_of(run), run.passages);
  }
  std::erase_if(ordered, is_folded);
  return ordered;
}

/// Turns runs, which come in order of their starts, and the shared sites into one list in order of address. It takes
/// runs a *cluster* at a time: as many as overlap one another. Nearly always they agree on the instructions that they
/// have in common, and go straight into the list. Otherwise their instructions are held back and sorted.
class SiteCounts::Expansion {
 public:
  Expansion(const SiteCounts& owner, SharedSites shared, std::span<const Index> final_objects, size_t instructions)
      : owner_(&owner), final_objects_(final_objects), shared_(std::move(shared)) {
    sites.reserve(instructions + shared_.size());
    counts.reserve(instructions + shared_.size());
    shared_left_.reserve(shared_.size());
    for (const auto& entry : shared_) shared_left_.push_back(&entry);
    std::ranges::sort(shared_left_, std::greater(), [&](const auto* entry) {
      return std::pair(final_objects_[std::get<1>(entry->first)], entry->first);
    });
  }

  void add(std::span<const Place> ordered) {
    while (!ordered.empty()) {
      // Runs and their code lie in the order in which they were added.
      if (constexpr size_t ahead = 8; ordered.size() > 2 * ahead) {
        __builtin_prefetch(&run_at(ordered[2 * ahead]).pool_offset);
        __builtin_prefetch(&owner_->pool_[run_at(ordered[ahead]).pool_offset]);
      }
      const ObjectAddress start{ordered.front().object, FileAddress{ordered.front().address}};
      FileAddress end = start.address + run_at(ordered.front()).size;
      size_t runs = 1;
      for (; runs < ordered.size() && ordered[runs].address < value(end) && ordered[runs].object == start.object;
           ++runs) {
        end = std::max(end, FileAddress{ordered[runs].address} + run_at(ordered[runs]).size);
      }
      const std::span<const Place> cluster = ordered.first(runs);
      ordered = ordered.subspan(runs);
      // Shared sites that lie before the cluster are complete, since no later run can reach them.
      while (!shared_left_.empty() && next_shared_address() < start) release_shared_up_to(next_shared_address());
      const bool meets_shared = !shared_left_.empty() && next_shared_address() < ObjectAddress{start.object, end};
      if (!meets_shared && append_if_agreed(cluster)) continue;
      for (const Place& place : cluster) hold(run_at(place));
      release_held();
    }
  }

  void finish() {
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

  [[nodiscard]] const CountedRun& run_at(const Place& place) const { return owner_->runs_[place.item]; }

  /// Returns false, and leaves the list as it was, if the runs differ about an instruction or one takes counts back.
  bool append_if_agreed(std::span<const Place> cluster) {
    const size_t first_site = sites.size();
    const size_t first_branch = branches.size();
    const size_t first_system_call = system_calls.size();
    size_t start = first_site;
    for (const Place& place : cluster) {
      const CountedRun& run = run_at(place);
      while (start < sites.size() && sites[start].address < run.start.address) ++start;
      if (run.passages.times > 0 && lay_over(run, start)) continue;
      sites.resize(first_site);
      counts.resize(first_site);
      branches.resize(first_branch);
      system_calls.resize(first_system_call);
      return false;
    }
    for (Branch& branch : std::span(branches).subspan(first_branch)) {
      branch.taken = times_taken({counts[branch.site], branch.taken});
    }
    return true;
  }

  /// Adds the run's count to the sites from `next` on, which must be its instructions, and appends those that it has
  /// beyond them. Until the cluster is complete, `Branch::taken` holds the falls.
  bool lay_over(const CountedRun& run, size_t next) {
    const InstructionRun code = owner_->code_of(run);
    const Index object = final_objects_[run.start.object];
    const Count times = run.passages.times;
    const uint8_t* bytes = code.bytes.data();
    FileAddress address = run.start.address;
    const size_t known = sites.size();
    for (const uint8_t length : code.lengths) {
      const Encoding encoding = encoding_at(bytes, length);
      if (next < known) {
        if (sites[next].address != address || encoding_of(sites[next]) != encoding) return false;
        counts[next] += times;
      } else {
        Site& site = sites.emplace_back();
        site.address = address;
        site.object = object;
        set_encoding(site, encoding);
        counts.push_back(times);
        if (may_be_special(bytes)) note_kind(kind_of({bytes, length}), static_cast<Index>(next));
      }
      ++next;
      bytes += length;
      address += length;
    }
    if (run.passages.falls == 0) return true;
    auto branch = branches.rbegin();
    while (branch != branches.rend() && branch->site >= next) ++branch;
    if (branch != branches.rend() && branch->site == next - 1) branch->taken += run.passages.falls;
    return true;
  }

  void note_kind(InstructionKind kind, Index site) {
    if (kind == InstructionKind::system_call) system_calls.push_back(site);
    if (kind == InstructionKind::conditional_branch) branches.push_back({site, 0});
  }

  /// After SIGKILL, the flow may not add up.
  static Count times_taken(Passages passages) {
    return passages.times - std::clamp<Count>(passages.falls, 0, passages.times);
  }

  void hold(const CountedRun& run) {
    const InstructionRun code = owner_->code_of(run);
    size_t offset = 0;
    for (const uint8_t length : code.lengths) {
      const FileAddress address = run.start.address + offset;
      const std::span<const uint8_t> bytes = code.bytes.subspan(offset, length);
      offset += length;
      const Passages passages{run.passages.times, offset == code.bytes.size() ? run.passages.falls : 0};
      const auto shared =
          shared_.empty() ? shared_.end() : shared_.find({address, run.start.object, length, kind_of(bytes)});
      if (shared != shared_.end()) {
        shared->second.passages += passages;
        continue;
      }
      held_.push_back({{.address = address, .object = final_objects_[run.start.object], .length = length}, passages});
      std::ranges::copy(bytes, held_.back().site.bytes.begin());
    }
  }

  [[nodiscard]] ObjectAddress next_shared_address() const {
    const auto& [address, object, length, kind] = shared_left_.back()->first;
    return {final_objects_[object], address};
  }

  void append(const Site& site, Passages passages) {
    if (passages.times <= 0) return;
    const InstructionKind kind = kind_of(std::span(site.bytes).first(site.length));
    note_kind(kind, static_cast<Index>(sites.size()));
    if (kind == InstructionKind::conditional_branch) branches.back().taken = times_taken(passages);
    sites.push_back(site);
    counts.push_back(passages.times);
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
    std::ranges::sort(held_, {}, [](const CountedSite& each) { return std::tie(each.site.address, each.site.bytes); });
    for (auto next = held_.begin(); next != held_.end();) {
      const Site& site = next->site;
      Passages passages;
      for (; next != held_.end() && next->site == site; ++next) passages += next->passages;
      release_shared_up_to(address_of(site));
      append(site, passages);
    }
    held_.clear();
  }

  const SiteCounts* owner_;
  std::span<const Index> final_objects_;
  SharedSites shared_;
  std::vector<const SharedSites::value_type*> shared_left_;  ///< The last has the lowest address.
  std::vector<CountedSite> held_;
};

/// Frees each table as soon as it has served, since a JIT compiler may have used millions of addresses.
SiteCounts::Expansion SiteCounts::expand(std::span<const Index> final_objects) {
  const std::vector<Place> ordered = unfolded_runs(final_objects);
  objects_.clear();
  pool_.resize(pool_.size() + sizeof(Encoding));  // `encoding_at` reads past an instruction.
  size_t instructions = 0;
  for (const Place& place : ordered) instructions += runs_[place.item].instructions;
  Expansion expansion(*this, std::move(shared_sites_), final_objects, instructions);
  expansion.add(ordered);
  expansion.finish();
  runs_ = std::vector<CountedRun>();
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
  const size_t instructions = columns[index("Ir"_event)];
  for (size_t site = 0; site < kept; ++site) profile.site_costs[site][instructions] = counts[site];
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
