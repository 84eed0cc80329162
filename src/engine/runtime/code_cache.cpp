#include "engine/runtime/code_cache.h"

#include <algorithm>
#include <set>

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/cpu_model.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/placed_fragments.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"
#include "engine/translate/translator.h"
#include "x86/describe.h"

namespace whittle::engine {
namespace {

TranslatorOptions options;
Directory directory;
Translator* translator = nullptr;
uint32_t block_count = 0;
std::atomic<uint32_t> generation = 0;
std::set<Address> watched_returns;
uint64_t own_fs_base = 0;

/// Zydis reads its stack protector's canary through FS, which the program may have left at zero.
class Decoding {
 public:
  Decoding() { set_fs_base(own_fs_base); }
  ~Decoding() { set_fs_base(program_fs_base_); }
  Decoding(const Decoding&) = delete;
  Decoding& operator=(const Decoding&) = delete;

 private:
  uint64_t program_fs_base_ = fs_base();
};

CacheAddress cache_address(Address address) { return static_cast<CacheAddress>(address); }
uint8_t* memory_of(CacheAddress code) { return reinterpret_cast<uint8_t*>(value(code)); }

// ---- Publishing ----

void publish(const Translation& translation, const Hook* region) {
  for (Entry entry : translation.entries) {
    if (region != nullptr && entry.address == region->address) {
      if (entry.kind != Entry::Kind::block) continue;
      entry.kind = Entry::Kind::watched_block;
    }
    const bool may_be_return = entry.kind == Entry::Kind::return_landing || entry.kind == Entry::Kind::jump_landing;
    if (may_be_return && watched_returns.contains(entry.address)) continue;
    directory.add(entry);
  }
}

void record(const Translation& translation, const Request& request, const Image& image, CacheAddress begin) {
  arena::log(protocol::FragmentRecord{.base = FileAddress{translation.base - image.bias},
                                      .object = image.object,
                                      .first_block = request.first_block,
                                      .first_counter = request.first_counter,
                                      .counters = static_cast<uint32_t>(translation.counters.size()),
                                      .blocks = static_cast<uint16_t>(translation.blocks.size()),
                                      .probes = static_cast<uint16_t>(translation.probes.size()),
                                      .instructions = static_cast<uint32_t>(translation.lengths.size())},
             translation.blocks, translation.counters, translation.probes, translation.lengths, translation.bytes);
  add_counters(translation.counters);
  block_count += translation.blocks.size();
  const PlacedFragment fragment{begin,
                                translator->code_end(),
                                request.first_block,
                                request.first_counter,
                                request.code.stable,
                                translation.base,
                                translation.lowest,
                                translation.highest};
  place_fragment(fragment, translation.marks);
}

void check_room() {
  constexpr size_t margin = Translator::most_bytes_at_once;
  if (value(translator->code_end()) + margin > COLD_CODE ||
      value(translator->cold_code_end()) + margin > DIRECTORY_HEADS ||
      DIRECTORY_POOL + directory.used_bytes() + margin > NEAR_SLOTS) {
    refuse_for_cache_size();
  }
}

// ---- What there is to translate ----

Image& image_of(const Mapping& mapping) {
  static Image* generated = nullptr;
  if (mapping.image == nullptr) {
    if (generated == nullptr) generated = &add_image("[jit]", ObjectKind::generated, 0);
    return *generated;
  }
  Image& image = *mapping.image;
  if (!image.hooks_known && (options.calls || options.watch_stack_switches)) {
    for (const protocol::FunctionStart& place : arena::ask_for_functions(image.path, image.inode)) {
      image.hooks.push_back({value(place.address) + image.bias, place.roles, place.region_name});
    }
  }
  image.hooks_known = true;
  return image;
}

/// A copy of the code around `address`, since another thread may be changing it. Small, as much of it will change.
CodeView snapshot(const Mapping& mapping, Address address) {
  constexpr Address before = 1024;
  constexpr Address after = 3072;
  static std::array<uint8_t, before + after + x86::longest_instruction> bytes;
  Address begin = std::max(mapping.begin, address - std::min(address, before));
  Address end = std::min(mapping.end, address + after);
  if (end - address < x86::longest_instruction) {
    const Mapping* next = address_space.find(end);
    if (next != nullptr && next->is_executable()) end = address + x86::longest_instruction;
  }
  if (!read_program<uint8_t>(begin)) begin = align_down(address);
  end = begin + whittle_checked_copy(bytes.data(), reinterpret_cast<const void*>(begin), end - begin);
  return {begin, std::max(end, address), bytes.data(), false};
}

Destination explain_failure(const CodeView& code, Address address) {
  const std::span<const uint8_t> bytes =
      code.from(address).first(std::min<size_t>(code.end - address, x86::longest_instruction));
  if (x86::is_cut_short(bytes)) return {.fault_address = code.end};
  if (x86::may_be_newer_instruction(bytes)) {
    std::string listing;
    for (const uint8_t byte : bytes) listing += text(" ", Hex{byte, 2});
    refuse(text("the instruction at 0x", Hex{address}, " (bytes", listing,
                ") is unknown to the engine's decoder; build for x86-64-v4 or older"));
  }
  return {.invalid_opcode = true};
}

Destination translate(Mapping& mapping, const Image& image, Address address, Arrival arrival, const Hook* region) {
  const Decoding decoding;
  Request request{address, arrival, {}, block_count, counter_count()};
  request.code = {mapping.begin, mapping.end, reinterpret_cast<const uint8_t*>(mapping.begin)};
  if (!mapping.is_stable() || translator->decoder().decode(request.code.from(address)) == nullptr) {
    request.code = snapshot(mapping, address);
  }
  request.code.hooks = image.hooks;
  // What is called in generated code is a function, and so is a program's first instruction, symbol or none.
  const Hook called{address, protocol::FunctionStart::function, 0};
  const bool is_call = arrival == Arrival::by_call || arrival == Arrival::by_indirect_call;
  const bool is_unnamed_start = block_count == 0 && hook_at(request.code, address) == nullptr;
  if (options.calls && ((mapping.image == nullptr && is_call) || is_unnamed_start)) request.code.hooks = {&called, 1};
  const CacheAddress begin = translator->code_end();
  const Translation* translation = translator->translate(request);
  if (translation == nullptr) return explain_failure(request.code, address);
  mapping.translated = true;
  record(*translation, request, image, begin);
  publish(*translation, region);
  return {translation->start};
}

// ---- Linking ----

/// What an arrival needs in order to do without the runtime.
Entry::Kind entry_kind(Arrival arrival) { return static_cast<Entry::Kind>(arrival); }

const Entry* open_block(Address address, Entry::Kind kind = Entry::Kind::block) {
  const Entry* block = directory.find(address, kind);
  return block != nullptr && block->open ? block : nullptr;
}

void link(CacheAddress branch_end, CacheAddress target) {
  const auto distance = static_cast<int32_t>(target - branch_end);
  asm volatile("movl %1, (%0)" : : "r"(memory_of(branch_end) - sizeof distance), "r"(distance) : "memory");
}

void disable(const Entry& entry) {
  if (entry.is_landing()) Transfers::disable_landing(memory_of(entry.code));
}

}  // namespace

void create_code_cache() {
  const protocol::Settings& settings = arena::settings();
  constexpr protocol::CacheGeometry usual{32768, 8, 64};
  const bool has_usual_caches =
      settings.i1 == usual && settings.d1 == usual && settings.uses(protocol::Optimisation::inline_hits);
  options = {.glue = {cache_address(label(whittle_enter)),
                      cache_address(label(whittle_code_changed)),
                      cache_address(label(whittle_stack_switched)),
                      {cache_address(label(whittle_missed_return)), cache_address(label(whittle_missed_jump)),
                       cache_address(label(whittle_missed_call))},
                      cache_address(label(has_usual_caches ? whittle_missed_usual_data : whittle_missed_first_level)),
                      cache_address(label(has_usual_caches ? whittle_missed_usual_code : whittle_missed_first_level)),
                      cache_address(LANDING_TABLES),
                      cache_address(as_word(vector_state_masks()))},
             .disabled_optimisations = settings.disabled_optimisations,
             .cache_sim = settings.cache_sim,
             .branch_sim = settings.branch_sim,
             .calls = settings.calls,
             .watch_stack_switches = settings.regions[0] != '\0',
             .host_has_bmi2 = host_cpu().can_be(protocol::CpuModel::v3),
             .data_cells = CellTable::for_data(settings),
             .code_cells = CellTable::for_code(settings)};

  const long cache = kernel(SYS_mmap, LANDING_TABLES, RUNTIME_END - LANDING_TABLES, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
  if (cache == -EACCES || cache == -EPERM) {
    refuse("this system forbids memory that is both writable and executable, which the engine needs; allow `execmem`");
  }
  if (failed(cache)) refuse_for_memory();
  // The stubs for a cache's misses are not so cold.
  const Address end_of_busy = options.cache_sim ? DIRECTORY_HEADS : COLD_CODE;
  if (options.uses(protocol::Optimisation::huge_pages))
    kernel(SYS_madvise, LANDING_TABLES, end_of_busy - LANDING_TABLES, MADV_HUGEPAGE);

  auto* slot = reinterpret_cast<Address*>(LANDING_TABLES);
  for (const auto routine : {whittle_return_to_empty_slot, whittle_missed_jump, whittle_missed_call}) {
    size_t words = LANDING_TABLE_BYTES / sizeof(Address);
    asm volatile("rep stosq" : "+D"(slot), "+c"(words) : "a"(routine) : "memory");
  }
  directory = {reinterpret_cast<uint32_t*>(DIRECTORY_HEADS), reinterpret_cast<Entry*>(DIRECTORY_POOL)};
  const auto stream = [](Address start) {
    return x86::Assembler(memory_of(cache_address(start)), cache_address(start));
  };
  translator =
      new (reserve_memory(sizeof(Translator))) Translator(options, directory, stream(HOT_CODE), stream(COLD_CODE));
  own_fs_base = fs_base();
  if (options.uses(protocol::Optimisation::near_counters)) {
    translator->assume_gs_base(cache_address(NEAR_COUNTERS));
    start_near_bank();
  }

  std::array<protocol::CounterMeaning, protocol::system_call_counters> system_calls;
  system_calls.fill({1, "Sys"_event});
  add_counters(system_calls);
}

Destination reach(Address address, Arrival arrival, CacheAddress branch_end) {
  if (arrival == Arrival::by_jump && branch_end == CacheAddress::none) {
    if (const Entry* block = open_block(address)) return {block->code};
  }
  const Holding holding(space_lock);
  Mapping* mapping = address_space.find(address);
  if (mapping == nullptr || !mapping->is_executable()) return {.fault_address = address};
  check_room();
  const Image& image = image_of(*mapping);
  const Hook* hook = hook_at({.hooks = image.hooks}, address);
  if (hook != nullptr && (hook->roles & protocol::FunctionStart::region) != 0) {
    const Entry* block = open_block(address, Entry::Kind::watched_block);
    Destination destination =
        block != nullptr ? Destination{block->code} : translate(*mapping, image, address, Arrival::by_jump, hook);
    destination.region = *hook;
    return destination;
  }

  if (arrival <= Arrival::by_indirect_jump && watched_returns.contains(address)) arrival = Arrival::by_jump;
  const Entry* block = open_block(address);
  const Destination destination =
      block != nullptr ? Destination{block->code} : translate(*mapping, image, address, arrival, nullptr);
  if (destination.code == CacheAddress::none) return destination;
  if (directory.find(address, entry_kind(arrival)) == nullptr)
    publish(translator->add_prologue(*block, arrival), nullptr);
  if (branch_end != CacheAddress::none && mapping->is_stable())
    link(branch_end, directory.find(address, entry_kind(arrival))->code);
  return destination;
}

void forget_translations(Address begin, Address end) {
  ++generation;
  directory.remove(begin, end, [](const Entry&) { return true; }, disable);
  // The landing after a call that is the last instruction.
  directory.remove(end, end + 1, [](const Entry& entry) { return entry.kind == Entry::Kind::return_landing; }, disable);
}

void forget_near_counters() {
  address_space.forget_all_code();
  translator->assume_gs_base(CacheAddress::none);
}

void forget_fragment(CacheAddress code) {
  const Holding holding(space_lock);
  const PlacedFragment& fragment = *fragment_at(code);
  const auto leads_into_fragment = [&](const Entry& entry) {
    const bool may_stand_alone = entry.kind < Entry::Kind::block && entry.detail == 0;
    return may_stand_alone || (entry.code >= fragment.begin && entry.code < fragment.end);
  };
  directory.remove(fragment.lowest, fragment.highest + 1, leads_into_fragment, disable);
}

void watch_returns_to(Address address) {
  if (!watched_returns.insert(address).second) return;
  directory.remove(
      address, address + 1, [](const Entry& entry) { return entry.kind <= Entry::Kind::jump_landing; }, disable);
}

uint32_t cache_generation() { return generation; }

protocol::Work work_between(CacheAddress begin, CacheAddress end) {
  const Decoding decoding;
  protocol::Work work;
  while (begin < end) {
    const x86::Shape& shape = *translator->decoder().decode({memory_of(begin), x86::longest_instruction});
    work += work_of(options, shape);
    begin = begin + shape.length;
  }
  return work;
}

const x86::Shape& shape_at(Address address) {
  std::array<uint8_t, x86::longest_instruction> bytes;
  const size_t size = whittle_checked_copy(bytes.data(), reinterpret_cast<const void*>(address), bytes.size());
  const Holding holding(space_lock);
  const Decoding decoding;
  const x86::Shape* shape = translator->decoder().decode({bytes.data(), size});
  if (shape == nullptr) broken("an instruction changed while it ran");
  return *shape;
}

}  // namespace whittle::engine
