#pragma once

// Each kind of address is a type of its own, so that the compiler refuses to mix them up. They are enumerations because
// those cost nothing: they compare, hash and travel in registers as plain numbers do.

#include <compare>
#include <concepts>
#include <cstdint>

namespace whittle {

/// Where something is in the memory of a running program.
enum class Address : uint64_t { null = 0 };

/// Where an ELF file says that something is, before the loader has moved it. This is what objdump shows.
/// Generated code has no file, so its file addresses are those at which it ran.
enum class FileAddress : uint64_t { unknown = 0 };

template <typename Type>
concept AddressType = std::same_as<Type, Address> || std::same_as<Type, FileAddress>;

constexpr uint64_t value(AddressType auto address) { return static_cast<uint64_t>(address); }

template <AddressType Type>
constexpr Type operator+(Type address, std::integral auto bytes) {
  return Type{value(address) + static_cast<uint64_t>(bytes)};
}
template <AddressType Type>
constexpr Type operator-(Type address, std::integral auto bytes) {
  return Type{value(address) - static_cast<uint64_t>(bytes)};
}
template <AddressType Type>
constexpr Type& operator+=(Type& address, std::integral auto bytes) {
  return address = address + bytes;
}
template <AddressType Type>
constexpr Type& operator-=(Type& address, std::integral auto bytes) {
  return address = address - bytes;
}

/// The bytes from `begin` up to `end`. It wraps, so `address - begin < size` tests both ends of a range at once.
template <AddressType Type>
constexpr uint64_t operator-(Type end, Type begin) {
  return value(end) - value(begin);
}

/// How far the loader has moved a file.
struct LoadBias {
  uint64_t bytes = 0;

  static constexpr LoadBias between(FileAddress in_file, Address in_memory) {
    return {value(in_memory) - value(in_file)};
  }
  [[nodiscard]] constexpr Address in_memory(FileAddress address) const { return Address{value(address) + bytes}; }
  [[nodiscard]] constexpr FileAddress in_file(Address address) const { return FileAddress{value(address) - bytes}; }
  auto operator<=>(const LoadBias&) const = default;
};

}  // namespace whittle
