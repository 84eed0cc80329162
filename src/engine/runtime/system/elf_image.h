#pragma once

// The runtime has no dynamic loader, because one would cost more at each exec than a small program does. This is the
// little of a loader that it needs, for its own executable and for the copy of Zydis inside that. The launcher loads
// its own copy with it too.

#include <elf.h>

#include <cstddef>
#include <span>
#include <string_view>

namespace whittle::engine {

/// Moves the writable segment of a library from its place in the file to its place in memory, and makes it writable.
/// `room` is executable, is aligned to a page, and starts with the file. Returns false if the file does not fit, or is
/// laid out in another way.
bool unfold_library(std::span<std::byte> room);

/// An x86-64 file that is position-independent, and whose segments are in their places. It reads no pointer that needs
/// relocating, so it can relocate the executable that it is in.
class ElfImage {
 public:
  /// The address of a function that the file imports, or null.
  using Importer = const void* (*)(std::string_view name);

  explicit ElfImage(std::byte* start);

  /// Returns false if the file needs what this does not provide: thread-local storage, a constructor, a variable of
  /// another file, or a choice among versions of a function.
  [[nodiscard]] bool relocate(Importer import) const;
  /// Null unless the file exports it.
  [[nodiscard]] void* function(std::string_view name) const;

 private:
  /// The value of an entry of the dynamic section, or 0.
  [[nodiscard]] uint64_t entry(int64_t tag) const;
  template <typename Element>
  [[nodiscard]] Element* at(uint64_t address) const {
    return reinterpret_cast<Element*>(start_ + address);
  }
  template <typename Element>
  [[nodiscard]] std::span<const Element> table(int64_t address_tag, int64_t size_tag) const {
    return {at<const Element>(entry(address_tag)), entry(size_tag) / sizeof(Element)};
  }
  [[nodiscard]] std::string_view name_of(const Elf64_Sym& symbol) const;
  [[nodiscard]] bool apply(const Elf64_Rela& relocation, Importer import) const;
  void apply_packed_relocations() const;

  std::byte* start_;
  const Elf64_Dyn* dynamic_ = nullptr;
};

}  // namespace whittle::engine
