#include "engine/harnesses/cpp_strings.h"

namespace whittle::harnesses {

// libstdc++ starts with a pointer to the text, and then its size. libc++ has the same for a long text in its third and
// second words, and marks that by the lowest bit. A short one it keeps in place, after a byte with twice its size.
std::string read_cpp_string(Guest& guest, Address object) {
  const auto [first, second, third] = guest.read<std::array<uint64_t, 3>>(object);
  if ((first & 1) != 0) return guest.read_text(Address{third}, second);
  constexpr uint64_t address_limit = uint64_t{1} << 47;
  constexpr uint64_t lowest_address = 0x10000;
  const bool is_in_place = Address{first} == object + (2 * sizeof(uint64_t));
  const bool is_allocated = first >= lowest_address && first < address_limit && first % 8 == 0 && second <= third &&
                            third < lowest_address && second != 0;
  if (is_in_place || is_allocated) return guest.read_text(Address{first}, second);
  return guest.read_text(object + 1, (first & 0xff) / 2);
}

}  // namespace whittle::harnesses
