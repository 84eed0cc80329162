#include "engine/launcher/logged_fragment.h"

#include <bit>

#include "engine/launcher/damage.h"
#include "profile/profile.h"

namespace whittle::launcher {
namespace {

using protocol::BlockRecord;

constexpr size_t longest_instruction = std::tuple_size_v<decltype(Site::bytes)>;

template <typename Element>
std::span<const Element> take_array(ByteReader& bytes, size_t count) {
  return {reinterpret_cast<const Element*>(bytes.take(count * sizeof(Element)).data()), count};
}

bool is_recorded_or_none(Event event, const protocol::Settings& settings) {
  return event == Event::none || (event < Event::none && settings.recorded_events[index(event)]);
}

}  // namespace

InstructionRun InstructionRun::take(size_t instructions, size_t size) {
  const InstructionRun front{lengths.first(instructions), bytes.first(size)};
  lengths = lengths.subspan(instructions);
  bytes = bytes.subspan(size);
  return front;
}

InstructionRun InstructionRun::take_bytes(size_t size) {
  size_t instructions = 0;
  size_t end = 0;
  for (; end < size && instructions < lengths.size(); ++instructions) end += lengths[instructions];
  require_intact(end == size, "the place of an early exit");
  return take(instructions, size);
}

LoggedFragment::LoggedFragment(ByteReader bytes)
    : record(bytes.fixed<protocol::FragmentRecord>()),
      parts(take_array<protocol::FragmentPart>(bytes, record.parts)),
      blocks(take_array<BlockRecord>(bytes, record.blocks)),
      meanings(take_array<protocol::CounterMeaning>(bytes, record.counters)),
      probes(take_array<protocol::Probe>(bytes, record.probes)) {
  code.lengths = take_array<uint8_t>(bytes, record.instructions);
  code.bytes = take_array<uint8_t>(bytes, bytes.left());
}

LoggedFragment::LoggedFragment(ByteReader bytes, const protocol::Settings& settings) : LoggedFragment(bytes) {
  check_code();
  check_edges();
  check_counters(settings);
}

void LoggedFragment::check_code() const {
  std::span<const uint8_t> lengths = code.lengths;
  size_t total_size = 0;
  for (const BlockRecord& block : blocks) {
    require_intact(block.instructions <= lengths.size(), "the length of a block");
    size_t size = 0;
    for (const uint8_t length : lengths.first(block.instructions)) {
      require_intact(length != 0 && length <= longest_instruction, "the length of an instruction");
      size += length;
    }
    require_intact(size == block.size, "the size of a block");
    lengths = lengths.subspan(block.instructions);
    total_size += size;
  }
  require_intact(!blocks.empty() && lengths.empty() && total_size <= code.bytes.size(), "the code of a fragment");
}

void LoggedFragment::check_edges() const {
  const uint64_t blocks_so_far = uint64_t{record.first_block} + blocks.size();
  for (const BlockRecord& block : blocks) {
    for (const uint32_t target : {block.taken, block.fall}) {
      require_intact(target < blocks_so_far || target == protocol::outside || target == protocol::no_edge, "an edge");
    }
  }
}

void LoggedFragment::check_counters(const protocol::Settings& settings) const {
  size_t counters = 0;
  for (const BlockRecord& block : blocks) {
    counters += std::popcount<unsigned>(block.flags & BlockRecord::counts);
  }
  for (const protocol::Probe& probe : probes) {
    require_intact(probe.block < blocks.size() && is_recorded_or_none(probe.each_time, settings), "a probe");
    counters += probe.counters;
  }
  require_intact(counters == meanings.size(), "the number of a fragment's counters");
  for (const protocol::CounterMeaning& meaning : meanings) {
    require_intact(is_recorded_or_none(meaning.event, settings), "the meaning of a counter");
  }
}

}  // namespace whittle::launcher
