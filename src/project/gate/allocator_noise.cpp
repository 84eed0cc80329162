#include "project/gate/allocator_noise.h"

#include <algorithm>
#include <map>

#include "analysis/pairing/pair_stripped_functions.h"
#include "base/glob.h"

namespace whittle {
namespace {

/// Where the library is stripped, the allocator's own helpers have no names.
bool may_be_allocator(const std::string& name) {
  constexpr std::array patterns{"*alloc*", "*free*",   "*_chunk*", "*chunk_*", "tcache_*", "*_heap*",
                                "heap_*",  "systrim*", "*sbrk",    "*brk",     "*mmap*",   "*munmap"};
  return address_in_name(name) ||
         std::ranges::any_of(patterns, [&](const char* pattern) { return matches_glob(pattern, name); });
}

}  // namespace

Noise allocator_noise(const Sides<const Profile*>& suites, const Question& question) {
  const bool has_same_benchmarks =
      std::ranges::equal(suites[old_side]->cases, suites[new_side]->cases, {}, &Case::name, &Case::name);
  if (!is_of_harness(*suites[new_side]) || has_same_benchmarks || question.part->case_name.empty() ||
      question.events.front() != name_of("Ir"_event)) {
    return {};
  }
  Count elsewhere = 0;
  std::map<std::string, Count> in_allocator;
  for (const Side side : both_sides) {
    const PartOfProfile part(*suites[side], *question.part, SourceText::left_out);
    const Profile& profile = *part;
    for (size_t index = 0; index < profile.sites.size(); ++index) {
      const Site& site = profile.sites[index];
      const Count cost = profile.site_costs[index][profile.column_of("Ir"_event)] * (side == old_side ? -1 : 1);
      const std::string& name = profile.functions[profile.outermost(site.frame).function].name;
      if (site.object == no_index || profile.objects[site.object].kind != ObjectKind::system) {
        elsewhere += cost;
      } else if (may_be_allocator(name)) {
        in_allocator[name] += cost;
      }
    }
  }
  if (elsewhere != 0) return {};
  Noise noise{.source = std::string(allocator_noise_source)};
  for (const auto& [name, change] : in_allocator) {
    noise.amount += change;
    if (change != 0) noise.functions.push_back(name);
  }
  std::ranges::sort(noise.functions, std::greater(),
                    [&](const std::string& name) { return std::abs(in_allocator[name]); });
  return noise;
}

}  // namespace whittle
