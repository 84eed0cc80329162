#include "engine/runtime/cache/cache_memory.h"

#include "engine/runtime/cache/fragment_map.h"
#include "engine/runtime/cache/glue.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {

// The exits that glue.S reports.
extern "C" {
extern constexpr std::array<CacheExit, EntryPoint::landing_kinds> whittle_missed_exits = {
    {{.arrival = Arrival::by_return}, {.arrival = Arrival::by_indirect_jump}, {.arrival = Arrival::by_indirect_call}}};
extern constexpr CacheExit whittle_stack_switched_exit = {.kind = CacheExit::Kind::stack_switched};
}
static_assert(sizeof(CacheExit) == CACHE_EXIT_BYTES);
static_assert(whittle_missed_exits[ENTRY_KIND_RETURN].arrival == Arrival::by_return &&
              whittle_missed_exits[ENTRY_KIND_JUMP].arrival == Arrival::by_indirect_jump &&
              whittle_missed_exits[ENTRY_KIND_CALL].arrival == Arrival::by_indirect_call);

namespace {

/// The runtime's executable is linked just below the cache, so its routines and constants have such addresses too.
CacheAddress near_address(const auto* pointer) { return static_cast<CacheAddress>(as_word(pointer)); }

/// For each CPU model but `native`: what it keeps of each low byte of an XSAVE mask.
constexpr auto vector_state_masks = [] {
  std::array<std::array<uint8_t, 256>, static_cast<size_t>(protocol::CpuModel::native)> masks{};
  for (size_t cpu = 0; cpu < masks.size(); ++cpu) {
    for (size_t mask = 0; mask < masks[cpu].size(); ++mask) {
      masks[cpu][mask] = static_cast<uint8_t>(mask & protocol::cpu_models[cpu].xcr0);
    }
  }
  return masks;
}();

void fill_landing_table(EntryPoint::Kind kind, void (*routine)()) {
  uint64_t table = LANDING_TABLES + (static_cast<size_t>(kind) * LANDING_TABLE_BYTES);
  size_t words = LANDING_TABLE_BYTES / sizeof(uint64_t);
  asm volatile("rep stosq" : "+D"(table), "+c"(words) : "a"(routine) : "memory");
}

Glue describe_glue() {
  const auto routine = [](void (*code)()) { return static_cast<CacheAddress>(as_word(code)); };
  const bool has_usual_caches = settings().i1 == protocol::usual_first_level &&
                                settings().d1 == protocol::usual_first_level &&
                                settings().uses(Optimisation::inline_hits);
  const auto cpu = static_cast<size_t>(settings().cpu);
  return {
      .enter_runtime = routine(whittle_enter),
      .code_changed = routine(whittle_code_changed),
      .stack_switched = routine(whittle_stack_switched),
      .missed_landing = {routine(whittle_missed_return), routine(whittle_missed_jump), routine(whittle_missed_call)},
      .missed_data = routine(has_usual_caches ? whittle_missed_usual_data : whittle_missed_first_level),
      .missed_code = routine(has_usual_caches ? whittle_missed_usual_code : whittle_missed_first_level),
      .landing_tables = CacheAddress{LANDING_TABLES},
      .vector_state_masks =
          cpu < vector_state_masks.size() ? near_address(vector_state_masks[cpu].data()) : CacheAddress::none};
}

}  // namespace

Glue map_cache_memory() {
  const long result = kernel(SYS_mmap, LANDING_TABLES, RUNTIME_END - LANDING_TABLES, PROT_READ | PROT_WRITE | PROT_EXEC,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  if (result == -EACCES || result == -EPERM) {
    refuse("this system forbids memory that is both writable and executable, which the engine needs; allow `execmem`");
  }
  if (failed(result)) refuse_for_memory();
  if (settings().uses(Optimisation::huge_pages)) {
    // The cold stream is busy too when it holds the stubs for a simulated cache's misses.
    const uint64_t end_of_busy = settings().cache_sim ? INDEX_HEADS : COLD_CODE;
    kernel(SYS_madvise, LANDING_TABLES, end_of_busy - LANDING_TABLES, MADV_HUGEPAGE);
  }
  fill_landing_table(EntryPoint::Kind::return_landing, whittle_return_to_empty_slot);
  fill_landing_table(EntryPoint::Kind::jump_landing, whittle_missed_jump);
  fill_landing_table(EntryPoint::Kind::call_landing, whittle_missed_call);
  return describe_glue();
}

CodeIndex index_in_cache_memory() {
  return {reinterpret_cast<uint32_t*>(INDEX_HEADS), reinterpret_cast<EntryPoint*>(INDEX_POOL)};
}

Translator& new_translator(const TranslatorOptions& options, const CodeIndex& index) {
  const auto stream = [](CacheAddress start) { return x86::Assembler(memory_of(start), start); };
  void* const zeroed = reserve_memory(sizeof(Translator));
  return *new (zeroed) Translator(options, index, stream(CacheAddress{HOT_CODE}), stream(CacheAddress{COLD_CODE}));
}

void check_cache_room(const Translator& translator, const CodeIndex& index) {
  constexpr size_t margin = Translator::most_bytes_at_once;
  if (value(translator.code_end()) + margin > COLD_CODE || value(translator.cold_code_end()) + margin > INDEX_HEADS ||
      INDEX_POOL + index.used_bytes() + margin > NEAR_SLOTS) {
    refuse_for_cache_size();
  }
}

}  // namespace whittle::engine
