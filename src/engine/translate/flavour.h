#pragma once

#include <type_traits>

#include "engine/protocol/optimisations.h"
#include "engine/protocol/settings.h"

namespace whittle::engine {

/// All that a translation depends on, apart from the program's code, its hooks and where things lie. The translator
/// sees no other setting, so stored code may be used wherever these bytes are equal.
struct Flavour {
  explicit Flavour(const protocol::Settings& settings)
      : disabled_optimisations(settings.disabled_optimisations),
        i1(settings.i1),
        d1(settings.d1),
        calls(settings.calls),
        heap(settings.heap),
        string_work(settings.string_work),
        cache_sim(settings.cache_sim),
        branch_sim(settings.branch_sim),
        watches_stack_switches(settings.selects_regions()),
        has_hooks(calls || heap || string_work || settings.selects_regions() || settings.follows_timer()),
        masks_vector_state(settings.cpu != protocol::CpuModel::native),
        host_has_bmi2(settings.host.can_be(protocol::CpuModel::v3)),
        keeps_running_total(calls || heap) {}

  [[nodiscard]] bool uses(protocol::Optimisation optimisation) const {
    return (disabled_optimisations >> static_cast<unsigned>(optimisation) & 1) == 0;
  }
  [[nodiscard]] bool has_second_tier() const {
    return uses(protocol::Optimisation::second_tier) && uses(protocol::Optimisation::linking) && !cache_sim;
  }
  /// The runtime must see each call of some functions.
  [[nodiscard]] bool watches_calls() const { return heap || string_work; }
  /// Translated code follows calls in the call cache, and does not trace them.
  [[nodiscard]] bool caches_calls() const {
    return calls && !heap && !cache_sim && !branch_sim && uses(protocol::Optimisation::inline_calls);
  }
  /// The translation of a hook tells the call tree or the heap of a call.
  [[nodiscard]] bool announces_calls() const { return calls || watches_calls(); }
  /// The tests of a simulated cache have the program's addresses worked into them in ways that no relocation can
  /// follow. Such code can be used again only where the program lies just as it did.
  [[nodiscard]] bool is_tied_to_address() const { return cache_sim; }

  uint32_t disabled_optimisations;
  protocol::CacheGeometry i1;
  protocol::CacheGeometry d1;
  bool calls;
  bool heap;
  bool string_work;
  bool cache_sim;
  bool branch_sim;
  bool watches_stack_switches;  ///< A `longjmp` or an exception may end a function's region.
  bool has_hooks;
  bool masks_vector_state;
  bool host_has_bmi2;

  // These three can change while a program runs. All its code is then translated again.
  bool keeps_running_total;
  bool ticks = false;              ///< Loops burn fuel, as transfers.h describes.
  bool has_near_counters = false;  ///< The GS base is known, so slots and counters need no prefix.
};
static_assert(std::has_unique_object_representations_v<Flavour>, "its bytes are hashed, so it must have no padding");

}  // namespace whittle::engine
