#include "engine/runtime/cache/cache_memory.h"

#include "engine/runtime/cache/glue.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/system/settings.h"
#include "engine/translate/translator.h"

namespace whittle::engine {
namespace {

static_assert(offsetof(NearWords, enter) == NEAR_ENTER &&
              offsetof(NearWords, restore_and_enter) == NEAR_RESTORE_AND_ENTER &&
              offsetof(NearWords, access_first_level) == NEAR_ACCESS_FIRST_LEVEL &&
              offsetof(NearWords, landing_tables) == NEAR_LANDING_TABLES &&
              offsetof(NearWords, index_heads) == NEAR_INDEX_HEADS &&
              offsetof(NearWords, index_pool) == NEAR_INDEX_POOL &&
              offsetof(NearWords, follow_call_event) == NEAR_FOLLOW_CALL_EVENT &&
              sizeof(NearWords) <= NEAR_WORDS_BYTES);

/// For each low byte of an XSAVE mask, what the CPU model keeps of it. The table ends the page of the near routines.
using VectorStateMasks = std::array<uint8_t, 256>;

CacheAddress near_copy(const CacheLayout& layout, void (*routine)()) {
  return layout.near_routines + static_cast<int64_t>(label(routine) - label(whittle_near_begin));
}

void copy_near_routines(const CacheLayout& layout) {
  const uint64_t bytes = label(whittle_near_end) - label(whittle_near_begin);
  if (bytes > page_bytes - sizeof(VectorStateMasks)) invariant_broken("the near routines have outgrown their page");
  std::memcpy(memory_of(layout.near_routines), pointer_to(label(whittle_near_begin)), bytes);
  new (memory_of(near_copy(layout, whittle_near_words)))
      NearWords{.enter = label(whittle_enter),
                .restore_and_enter = label(whittle_restore_and_enter),
                .access_first_level = Address{as_word(&whittle_access_first_level)},
                .landing_tables = layout.landing_tables,
                .index_heads = layout.index_heads,
                .index_pool = layout.index_pool,
                .follow_call_event = label(whittle_save_and_follow)};
}

CacheAddress write_vector_state_masks(const CacheLayout& layout) {
  if (settings().cpu == protocol::CpuModel::native) return CacheAddress::none;
  const CacheAddress place = layout.near_routines + (page_bytes - sizeof(VectorStateMasks));
  VectorStateMasks& masks = *new (memory_of(place)) VectorStateMasks;
  for (size_t mask = 0; mask < masks.size(); ++mask) {
    masks[mask] = static_cast<uint8_t>(mask & row_of(settings().cpu).xcr0);
  }
  return place;
}

void fill_landing_table(const CacheLayout& layout, EntryPoint::Kind kind, void (*routine)()) {
  uint64_t table = value(layout.landing_tables) + (static_cast<size_t>(kind) * LANDING_TABLE_BYTES);
  size_t words = LANDING_TABLE_BYTES / sizeof(uint64_t);
  const uint64_t miss = value(near_copy(layout, routine));
  asm volatile("rep stosq" : "+D"(table), "+c"(words) : "a"(miss) : "memory");
}

/// Two stretches are used too thinly to be worth a huge page: the start of the cold code, and the start of the heads,
/// where most programs have only the vDSO's.
void ask_for_huge_pages(const CacheLayout& layout) {
  const auto ask = [](uint64_t begin, uint64_t end) {
    begin = align_up(begin, huge_page_bytes);
    kernel(SYS_madvise, begin, align_down(end, huge_page_bytes) - begin, MADV_HUGEPAGE);
  };
  ask(value(layout.index_heads), value(layout.cold_code));
  ask(value(layout.cold_code), value(layout.near_slots));
}

}  // namespace

CacheLayout::CacheLayout(AddressRange place) {
  constexpr uint64_t heads_bytes = INDEX_CHAINS * sizeof(uint32_t);
  const uint64_t shared_out = place.size() - heads_bytes - near_bank_bytes;
  const auto share = [&](uint64_t part) {
    return static_cast<int64_t>(align_down(shared_out / part, huge_page_bytes));
  };
  constexpr int64_t heads_in_hot_page = 768U << 10;  // Enough for the program's addresses up to 6 MB.
  constexpr int64_t cold_in_small_pages = 256U << 10;
  const auto begin = static_cast<CacheAddress>(place.begin);
  index_heads = begin + heads_in_hot_page;
  near_routines = index_heads + heads_bytes;
  hot_code = near_routines + page_bytes;
  cold_code = begin + (heads_bytes + share(2) - cold_in_small_pages);
  landing_tables = begin + (heads_bytes + share(2) + share(6));
  branch_samples = landing_tables + (EntryPoint::landing_kinds * LANDING_TABLE_BYTES);
  index_pool = branch_samples + (BRANCH_SAMPLES * sizeof(uint64_t));
  near_counters = static_cast<CacheAddress>(place.end - near_bank_bytes);
  near_slots = static_cast<CacheAddress>(place.end - near_bank_bytes - page_bytes);
}

CodeIndex CacheLayout::empty_index() const {
  return {reinterpret_cast<uint32_t*>(memory_of(index_heads)), reinterpret_cast<EntryPoint*>(memory_of(index_pool))};
}

bool CacheLayout::has_room(const Translator& translator, const CodeIndex& index, int64_t more_bytes) const {
  const int64_t margin = more_bytes + int64_t{Translator::most_bytes_at_once};
  return translator.code_end() + margin <= cold_code && translator.cold_code_end() + margin <= landing_tables &&
         index_pool + static_cast<int64_t>(index.used_bytes()) + margin <= near_slots;
}

void map_cache_memory(AddressRange place, AddressRange old_place) {
  const CacheLayout layout(place);
  if (place == old_place) {
    // The program may have given up the right to map such memory since it began.
    const long result = kernel(SYS_madvise, place.begin, value(layout.near_slots) - value(place.begin), MADV_DONTNEED);
    if (failed(result)) invariant_broken("the code cache could not be emptied");
    return;
  }
  if (old_place.size() != 0) kernel(SYS_munmap, old_place.begin, old_place.size());
  const long result = kernel(SYS_mmap, place.begin, place.size(), PROT_READ | PROT_WRITE | PROT_EXEC,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  if (result == -EACCES || result == -EPERM) {
    refuse("this system forbids memory that is both writable and executable, which the engine needs; allow `execmem`");
  }
  if (failed(result)) refuse_for_memory();
  if (settings().uses(Optimisation::huge_pages)) ask_for_huge_pages(layout);
}

void forget_guesses(const CacheLayout& layout) {
  fill_landing_table(layout, EntryPoint::Kind::jump_landing, whittle_missed_jump);
  fill_landing_table(layout, EntryPoint::Kind::call_landing, whittle_missed_call);
}

Glue furnish_cache(const CacheLayout& layout) {
  copy_near_routines(layout);
  fill_landing_table(layout, EntryPoint::Kind::return_landing, whittle_return_to_empty_slot);
  forget_guesses(layout);

  const auto near = [&](void (*routine)()) { return near_copy(layout, routine); };
  const bool has_usual_caches = settings().i1 == protocol::usual_first_level &&
                                settings().d1 == protocol::usual_first_level &&
                                settings().uses(Optimisation::inline_hits);
  return {.enter_runtime = near(whittle_leave_cache),
          .code_changed = near(whittle_code_changed),
          .stack_switched = near(whittle_stack_switched),
          .missed_landing = {near(whittle_missed_return), near(whittle_missed_jump), near(whittle_missed_call)},
          .missed_data = near(has_usual_caches ? whittle_missed_usual_data : whittle_missed_first_level),
          .missed_code = near(has_usual_caches ? whittle_missed_usual_code : whittle_missed_first_level),
          .call_event = near(whittle_call_event),
          .landing_tables = layout.landing_tables,
          .vector_state_masks = write_vector_state_masks(layout),
          .near_counters = layout.near_counters};
}

}  // namespace whittle::engine
