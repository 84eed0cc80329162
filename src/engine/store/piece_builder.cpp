#include "engine/store/piece_builder.h"

#include <algorithm>
#include <memory>
#include <ranges>

#include "base/zeroed_memory.h"
#include "engine/store/piece_code.h"
#include "engine/translate/packed_list.h"
#include "engine/translate/translator.h"

namespace whittle::engine {
namespace {

template <typename Range>
std::string_view bytes_of(const Range& range) {
  const std::span bytes = std::as_bytes(std::span(range));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

constexpr uint32_t padded(size_t bytes) { return static_cast<uint32_t>((bytes + 7) & ~size_t{7}); }

/// A bit for each byte of the mapping.
class ByteSet {
 public:
  explicit ByteSet(size_t bytes) : size_(bytes), bits_((bytes / 8) + 1) {}

  void add(uint64_t begin, uint64_t end) {
    uint8_t* const bits = bits_.as<uint8_t>();
    for (uint64_t offset = begin; offset < std::min(end, size_); ++offset) bits[offset / 8] |= 1U << (offset % 8);
  }
  [[nodiscard]] bool contains(uint64_t offset) const { return (bits()[offset / 8] >> (offset % 8) & 1) != 0; }
  [[nodiscard]] const uint8_t* bits() const { return bits_.as<uint8_t>(); }

 private:
  uint64_t size_;
  ZeroedMemory bits_;
};

class PieceBuilder final : PlaceNumbers {
 public:
  explicit PieceBuilder(const PieceOrder& order);
  ~PieceBuilder() { std::destroy_at(&translator_); }
  PieceBuilder(const PieceBuilder&) = delete;
  PieceBuilder& operator=(const PieceBuilder&) = delete;

  void translate_all();
  void remove_addresses() { output_.remove_addresses(); }
  void write_to(const TextSink& sink);

 private:
  /// The room to keep for each loose branch, in case it needs a stub.
  static constexpr size_t stub_bytes = 48;
  static constexpr size_t most_entry_points = 1U << 22;

  [[nodiscard]] uint32_t offset_of(Address address) const { return static_cast<uint32_t>(address - code_.begin); }
  uint32_t number_of(Address address) override { return output_.add_place(offset_of(address)); }

  void enter(Lessons::Entrance entrance);
  [[nodiscard]] bool has_room() const;
  const EntryPoint* reach(Address address, Arrival arrival);
  bool translate(Address address, Arrival arrival, const Hook* stop);
  void publish(const Translation& translation, const Hook* stop);
  void note_references();
  void describe(const Translation& translation, const TranslationRequest& request, CacheAddress begin);

  template <typename Predicate>
  [[nodiscard]] std::vector<EntryPoint> entry_points(Predicate is_wanted) const;

  const Lessons& lessons_;
  const Placement placement_;
  const TranslatorOptions options_;
  ByteSet foreseen_;
  ByteSet translated_;
  const CodeView code_;

  PieceCode output_{placement_};
  ZeroedMemory chains_{INDEX_CHAINS * sizeof(uint32_t)};
  ZeroedMemory pool_{most_entry_points * sizeof(EntryPoint)};
  CodeIndex index_{chains_.as<uint32_t>(), pool_.as<EntryPoint>()};
  ZeroedMemory translator_memory_{sizeof(Translator)};
  Translator& translator_ = *new (translator_memory_.as<std::byte>()) Translator(options_, index_);
  std::vector<LooseBranch> loose_;

  PieceHeader header_{};
  std::vector<Mark> marks_;
  std::vector<UnforeseenEdge> unforeseen_;
  std::vector<StoredFragment> fragments_;
  std::vector<CounterMeaning> meanings_;
  std::string records_;
};

PieceBuilder::PieceBuilder(const PieceOrder& order)
    : lessons_(order.lessons),
      placement_(order.placement),
      options_(order.flavour, placement_.glue),
      foreseen_(order.code.size()),
      translated_(order.code.size()),
      code_{placement_.program, placement_.program + order.code.size(), order.code.data(), true, order.hooks,
            foreseen_.bits()} {
  size_t bytes = 0;
  for (const auto [begin, end] : lessons_.stretches()) {
    foreseen_.add(begin, end);
    bytes += end - begin;
  }
  // Growing these step by step would touch twice the memory.
  bytes = std::min(bytes, order.code.size());
  output_.hot.fields.reserve(bytes / 2);
  marks_.reserve(bytes / 4);
  records_.reserve(4 * bytes);
  header_.highest_reference = static_cast<int32_t>(order.code.size());
  translator_.restart(output_.hot.assembler(), output_.cold.assembler());
  // The offset 0 would read as no address at all.
  translator_.skip(PieceHeader::code_alignment, 0);
}

// ---- Translating ----

// Indirect calls and jumps go first, so that their landings lie just before their code. Nearly all other entrances are
// then in code that has been reached from those.
void PieceBuilder::translate_all() {
  for (const Arrival way :
       {Arrival::by_indirect_call, Arrival::by_indirect_jump, Arrival::by_call, Arrival::by_jump, Arrival::by_return}) {
    for (const Lessons::Entrance entrance : lessons_.entrances()) {
      if (entrance.way() == way) enter(entrance);
    }
  }
}

void PieceBuilder::enter(Lessons::Entrance entrance) {
  const Address address = code_.begin + uint32_t{entrance.offset};
  if (!code_.is_foreseen(address)) return;
  // Such a jump came from a branch that is linked by now, or ended a signal's handler, wherever that happened to come.
  if (entrance.way() == Arrival::by_jump && translated_.contains(entrance.offset)) return;
  reach(address, entrance.way());
  while (!loose_.empty()) {
    const LooseBranch branch = loose_.back();
    loose_.pop_back();
    const EntryPoint* entry = code_.is_foreseen(branch.target) ? reach(branch.target, branch.arrival) : nullptr;
    if (entry == nullptr) {
      translator_.add_stub(branch);
    } else {
      output_.hot.assembler().aim(branch.end, entry->code);
    }
  }
}

bool PieceBuilder::has_room() const {
  constexpr size_t margin = Translator::most_bytes_at_once;
  const auto stubs = static_cast<int64_t>(loose_.size() * stub_bytes);
  return output_.hot.has(translator_.code_end() + margin) &&
         output_.cold.has(translator_.cold_code_end() + stubs + (2 * margin)) &&
         index_.entries().size() + margin < most_entry_points && meanings_.size() + margin < protocol::max_counters / 4;
}

/// Does ahead of time what `CodeCache::reach` does for a thread. Returns the entry point for such an arrival, or null
/// if the arrival must go to the runtime.
const EntryPoint* PieceBuilder::reach(Address address, Arrival arrival) {
  if (const Hook* hook = hook_at(code_.hooks, address); hook != nullptr && hook->stops_thread()) {
    if (index_.open_block(address, EntryPoint::Kind::watched_block) == nullptr)
      translate(address, Arrival::by_jump, hook);
    return nullptr;
  }
  if (const EntryPoint* block = index_.open_block(address)) {
    const bool lacks_prologue = index_.find(address, entry_kind(arrival)) == nullptr;
    if (lacks_prologue && has_room()) publish(translator_.add_prologue(*block, arrival), nullptr);
    return index_.find(address, entry_kind(arrival));
  }
  const Lessons::Entrance by_pointer{offset_of(address), static_cast<uint32_t>(Arrival::by_indirect_call)};
  const bool needs_landing =
      arrival == Arrival::by_call && std::ranges::binary_search(lessons_.entrances(), by_pointer);
  return translate(address, needs_landing ? Arrival::by_indirect_call : arrival, nullptr)
             ? index_.find(address, entry_kind(arrival))
             : nullptr;
}

bool PieceBuilder::translate(Address address, Arrival arrival, const Hook* stop) {
  const auto first_counter = static_cast<uint32_t>(placement_.first_counter + meanings_.size());
  const TranslationRequest request{address, arrival, code_, header_.blocks, first_counter, this};
  const CacheAddress begin = translator_.code_end();
  const Translation* translation = has_room() ? translator_.translate(request) : nullptr;
  if (translation == nullptr) return false;
  publish(*translation, stop);
  note_references();
  describe(*translation, request, begin);
  // The first callee is taken next, so that code lies much in the order in which it first runs.
  loose_.insert(loose_.end(), translation->loose_branches.rbegin(), translation->loose_branches.rend());
  return true;
}

void PieceBuilder::publish(const Translation& translation, const Hook* stop) {
  for (const EntryPoint& entry : translation.entries) {
    if (const std::optional<EntryPoint> published = as_published(entry, stop)) index_.add(*published);
  }
}

void PieceBuilder::note_references() {
  const Fragment& fragment = translator_.fragment();
  for (const Instruction& instruction : fragment.instructions) {
    if (!instruction.shape->rip_relative && !instruction.is_direct()) continue;
    const Address named =
        instruction.is_direct() ? fragment.branch_target(instruction) : fragment.operand_address(instruction);
    const auto offset = static_cast<int32_t>(offset_of(named));
    header_.lowest_reference = std::min(header_.lowest_reference, offset);
    header_.highest_reference = std::max(header_.highest_reference, offset);
  }
}

void PieceBuilder::describe(const Translation& translation, const TranslationRequest& request, CacheAddress begin) {
  const auto in_piece = [&](CacheAddress code) { return static_cast<CacheAddress>(code - output_.hot.start); };
  const uint32_t base = offset_of(translation.base);
  const auto first_counter = static_cast<uint32_t>(meanings_.size());
  const bool announces_call = options_.announces_calls() && hook_at(code_.hooks, request.address) != nullptr;
  fragments_.push_back({.begin = in_piece(begin),
                        .first_block = request.first_block,
                        .first_counter = first_counter,
                        .base = base,
                        .function = announces_call ? offset_of(request.address) : StoredFragment::no_function,
                        .record = static_cast<uint32_t>(records_.size())});
  for (const Mark& mark : translation.marks) marks_.emplace_back(mark).code = in_piece(mark.code);
  for (UnforeseenEdge edge : translation.unforeseen_edges) {
    edge.branch_end = in_piece(edge.branch_end);
    edge.target = offset_of(Address{edge.target});
    unforeseen_.push_back(edge);
  }
  for (const protocol::BlockRecord& block : translation.blocks)
    translated_.add(base + block.offset, base + block.offset + block.size);
  meanings_.insert(meanings_.end(), translation.counters.begin(), translation.counters.end());
  header_.blocks += translation.blocks.size();
  header_.instructions += translation.lengths.size();

  protocol::FragmentRecord record = translation.record(request);
  record.base = FileAddress{base};
  record.first_counter = first_counter;
  append_fixed(records_, record);
  for (const std::string_view array :
       {bytes_of(translation.blocks), bytes_of(translation.counters), bytes_of(translation.probes),
        bytes_of(translation.lengths), bytes_of(translation.bytes)}) {
    records_ += array;
  }
  records_.resize(padded(records_.size()));
}

// ---- Writing ----

/// In order of address. Entry points of one address keep their order, because a later one hides an earlier one.
template <typename Predicate>
std::vector<EntryPoint> PieceBuilder::entry_points(Predicate is_wanted) const {
  const std::span<const EntryPoint> all = index_.entries();
  std::vector<uint64_t> order;
  for (size_t number = 0; number < all.size(); ++number) {
    if (is_wanted(all[number])) order.push_back(uint64_t{offset_of(all[number].address)} << 32 | number);
  }
  std::ranges::sort(order);
  std::vector<EntryPoint> entries;
  entries.reserve(order.size());
  for (const uint64_t key : order) {
    entries.push_back(
        moved(all[static_cast<uint32_t>(key)], -value(code_.begin), -int64_t{value(output_.hot.start)}, 0));
    entries.back().next = 0;
  }
  return entries;
}

void PieceBuilder::write_to(const TextSink& sink) {
  const std::vector<EntryPoint> landings = entry_points([](const EntryPoint& entry) { return entry.is_landing(); });
  // A block that is not open has a potential. Under `--cache-sim` that does not fit in its entry point.
  const std::vector<uint8_t> block_entries = PackedList<EntryPoint>::pack(entry_points(
      [&](const EntryPoint& entry) { return !entry.is_landing() && (entry.open || !options_.cache_sim); }));
  const std::vector<uint8_t> marks = PackedList<Mark>::pack(marks_);
  const std::vector<uint8_t> unforeseen = PackedList<UnforeseenEdge>::pack(unforeseen_);
  const std::string lessons = lessons_.bytes();
  const std::array<std::string_view, PieceHeader::section_count> sections = {
      output_.hot.up_to(translator_.code_end()),
      output_.cold.up_to(translator_.cold_code_end()),
      bytes_of(output_.hot.relocations),
      bytes_of(output_.cold.relocations),
      bytes_of(output_.place_fields),
      bytes_of(landings),
      bytes_of(block_entries),
      bytes_of(marks),
      bytes_of(unforeseen),
      bytes_of(fragments_),
      bytes_of(meanings_),
      records_,
      lessons};
  header_.starts[0] = sizeof header_;
  for (size_t section = 0; section < sections.size(); ++section) {
    header_.sizes[section] = static_cast<uint32_t>(sections[section].size());
    header_.starts[section + 1] = header_.starts[section] + padded(sections[section].size());
  }
  sink(bytes_of(std::span(&header_, 1)));
  constexpr std::array<char, 8> zeros{};
  for (const std::string_view section : sections) {
    sink(section);
    sink({zeros.data(), padded(section.size()) - section.size()});
  }
}

}  // namespace

void build_piece(const PieceOrder& order, const TextSink& sink) {
  PieceBuilder builder(order);
  builder.translate_all();
  builder.remove_addresses();
  builder.write_to(sink);
}

}  // namespace whittle::engine
