// An input is what a run leaves in the arena: pieces that each have a place, an offset there, a size and their bytes.

#include <algorithm>

#include "base/error.h"
#include "fuzz/target.h"
#include "profile/validate.h"
#include "support/sample_arena.h"

namespace whittle::fuzz {
namespace {

using launcher::ArenaPiece;

constexpr uint32_t most_spaces = 4;
constexpr auto areas = std::to_array<uint64_t>({0, protocol::log_offset, protocol::call_nodes_offset});
/// Each space's areas are followed by one bank.
constexpr size_t places_per_space = areas.size() + 1;

uint32_t space_of(uint8_t place) { return place / places_per_space % most_spaces; }
bool is_bank(uint8_t place) { return place % places_per_space == areas.size(); }
uint64_t start_of(uint8_t place) {
  if (is_bank(place)) return protocol::bank_offset(space_of(place));
  return protocol::space_offset(space_of(place)) + areas[place % places_per_space];
}

/// A bank starts with kilobytes of zeros, on which most mutations would be wasted. So long runs of zeros are left out.
void append_piece(std::string& input, const ArenaPiece& piece) {
  uint8_t place = 0;
  while (start_of(place) != piece.offset) ++place;
  const std::string gap(256, '\0');
  for (size_t start = 0; start < piece.bytes.size();) {
    const size_t end = std::min(piece.bytes.find(gap, start), piece.bytes.size());
    append_fixed(input, place);
    append_fixed(input, static_cast<uint16_t>(start));
    append_fixed(input, static_cast<uint16_t>(end - start));
    input += piece.bytes.substr(start, end - start);
    start = piece.bytes.find_first_not_of('\0', end);
  }
}

}  // namespace

std::vector<std::string> seeds() {
  std::string whole;
  for (const ArenaPiece& piece : launcher::sample_arena()) append_piece(whole, piece);
  // The sums of a run with a killed process are not cross-checked, so more of this one's mutations get through.
  std::string killed = whole;
  append_piece(killed, {protocol::space_offset(1), {protocol::SpaceHeader::running}});
  return {whole, killed};
}

bool try_input(std::string_view input) {
  std::vector<ArenaPiece> pieces;
  uint32_t spaces = 0;
  constexpr size_t heading_bytes = 5;
  for (ByteReader reader(input); reader.left() > heading_bytes;) {
    const uint8_t place = reader.byte();
    const auto offset = reader.fixed<uint16_t>();
    const auto size = reader.fixed<uint16_t>();
    pieces.push_back({start_of(place) + offset, std::string(reader.take(std::min<size_t>(size, reader.left())))});
    if (!is_bank(place)) spaces = std::max(spaces, space_of(place) + 1);
  }

  Profile profile;
  try {
    profile = launcher::harvest(pieces, spaces);
  } catch (const MalformedBytes&) {
    return false;
  } catch (const Error& disagreement) {
    require(disagreement.kind() == ErrorKind::could_not_measure, "sums that disagree are not the program's fault");
    return false;
  }
  validate(launcher::with_names(std::move(profile)));
  return true;
}

}  // namespace whittle::fuzz
