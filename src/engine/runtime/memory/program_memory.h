#pragma once

// The program's pointers may be anything, and a bad one must give EFAULT, as it would natively.

#include <optional>
#include <string>

#include "engine/runtime/glue.h"
#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

inline bool read_program(Address from, void* to, size_t size) {
  return whittle_checked_copy(to, reinterpret_cast<const void*>(from), size) == size;
}

inline bool write_program(Address to, const void* from, size_t size) {
  return whittle_checked_copy(reinterpret_cast<void*>(to), from, size) == size;
}

template <typename Value>
std::optional<Value> read_program(Address from) {
  Value value;
  if (from == 0 || !read_program(from, &value, sizeof value)) return std::nullopt;
  return value;
}

/// A system call's result: 0 or -EFAULT.
template <typename Value>
long write_program(Address to, const Value& value) {
  return write_program(to, &value, sizeof value) ? 0 : -EFAULT;
}

/// Passes a value in the program's memory through `change`, where there is one.
template <typename Value, typename Change>
void edit_program(Address place, Change change) {
  if (std::optional<Value> value = read_program<Value>(place)) {
    change(*value);
    write_program(place, *value);
  }
}

/// Stops once it is longer than `limit`.
inline std::optional<std::string> read_program_text(Address from, size_t limit = 4096) {
  std::string result;
  while (result.size() <= limit) {
    std::array<char, 128> part;
    const size_t size = std::min(part.size(), align_down(from + page_bytes) - from);
    if (!read_program(from, part.data(), size)) return std::nullopt;
    const std::string_view view(part.data(), size);
    const size_t end = view.find('\0');
    result += view.substr(0, end);
    if (end != std::string_view::npos) break;
    from += size;
  }
  return result;
}

}  // namespace whittle::engine
