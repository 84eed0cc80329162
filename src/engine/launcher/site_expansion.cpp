// The part of SiteCounts that turns counts by block into the sites of a profile, at the end of the run.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "engine/launcher/site_counts.h"

namespace whittle::launcher {
namespace {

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

}  // namespace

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

}  // namespace whittle::launcher
