#include "engine/runtime/system/elf_image.h"

#include <algorithm>
#include <cstring>

#include "engine/runtime/system/kernel.h"

namespace whittle::engine {
namespace {

std::span<const Elf64_Phdr> segments_of(const std::byte* start) {
  const auto& file = *reinterpret_cast<const Elf64_Ehdr*>(start);
  return {reinterpret_cast<const Elf64_Phdr*>(start + file.e_phoff), file.e_phnum};
}

bool is_writable(const Elf64_Phdr& segment) { return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0; }

/// Nearly all of these pages are about to be written, and one call costs less than a fault for each.
void prepare_for_writing(std::byte* start, const Elf64_Phdr& segment) {
  const uint64_t begin = align_down(segment.p_vaddr);
  kernel(SYS_madvise, start + begin, segment.p_vaddr + segment.p_memsz - begin, MADV_POPULATE_WRITE);
}

bool move_to_its_place(std::byte* start, const Elf64_Phdr& segment) {
  const uint64_t begin = align_down(segment.p_vaddr);
  const uint64_t size = segment.p_vaddr + segment.p_memsz - begin;
  if (failed(kernel(SYS_mprotect, start + begin, size, PROT_READ | PROT_WRITE))) return false;
  prepare_for_writing(start, segment);
  std::memmove(start + segment.p_vaddr, start + segment.p_offset, segment.p_filesz);
  std::memset(start + segment.p_vaddr + segment.p_filesz, 0, segment.p_memsz - segment.p_filesz);
  return true;
}

}  // namespace

bool unfold_library(std::span<std::byte> room) {
  const auto& file = *reinterpret_cast<const Elf64_Ehdr*>(room.data());
  if (std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_type != ET_DYN || file.e_machine != EM_X86_64) {
    return false;
  }
  const std::span segments = segments_of(room.data());
  // The last goes first, since each moves up over the file's bytes of the next.
  for (size_t left = segments.size(); left > 0; --left) {
    const Elf64_Phdr& segment = segments[left - 1];
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_vaddr + segment.p_memsz > room.size() || segment.p_vaddr < segment.p_offset) return false;
    if (is_writable(segment) ? !move_to_its_place(room.data(), segment) : segment.p_vaddr != segment.p_offset) {
      return false;
    }
  }
  return true;
}

ElfImage::ElfImage(std::byte* start) : start_(start) {
  for (const Elf64_Phdr& segment : segments_of(start)) {
    if (segment.p_type == PT_DYNAMIC) dynamic_ = at<const Elf64_Dyn>(segment.p_vaddr);
  }
}

uint64_t ElfImage::entry(int64_t tag) const {
  for (const Elf64_Dyn* each = dynamic_; each != nullptr && each->d_tag != DT_NULL; ++each) {
    if (each->d_tag == tag) return each->d_un.d_val;
  }
  return 0;
}

std::string_view ElfImage::name_of(const Elf64_Sym& symbol) const {
  return at<const char>(entry(DT_STRTAB) + symbol.st_name);
}

bool ElfImage::apply(const Elf64_Rela& relocation, Importer import) const {
  const uint64_t kind = ELF64_R_TYPE(relocation.r_info);
  uint64_t& word = *at<uint64_t>(relocation.r_offset);
  if (kind == R_X86_64_NONE) return true;
  if (kind == R_X86_64_RELATIVE) {
    word = as_word(start_) + relocation.r_addend;
    return true;
  }
  if (kind != R_X86_64_64 && kind != R_X86_64_GLOB_DAT && kind != R_X86_64_JUMP_SLOT) return false;

  const Elf64_Sym& symbol = at<const Elf64_Sym>(entry(DT_SYMTAB))[ELF64_R_SYM(relocation.r_info)];
  const unsigned type = ELF64_ST_TYPE(symbol.st_info);
  if (symbol.st_shndx != SHN_UNDEF) {
    word = as_word(start_) + symbol.st_value + relocation.r_addend;
    return type == STT_FUNC || type == STT_OBJECT;
  }
  if (ELF64_ST_BIND(symbol.st_info) == STB_WEAK) {
    word = 0;
    return true;
  }
  const bool is_function = type == STT_FUNC || kind == R_X86_64_JUMP_SLOT;
  word = is_function ? as_word(import(name_of(symbol))) : 0;
  return word != 0 && relocation.r_addend == 0;
}

/// An even entry is the address of a word to relocate. An odd one has a bit for each of the 63 words that follow.
void ElfImage::apply_packed_relocations() const {
  constexpr int words_in_bitmap = 63;
  auto* next = at<uint64_t>(0);
  for (const uint64_t packed : table<uint64_t>(DT_RELR, DT_RELRSZ)) {
    if ((packed & 1) == 0) {
      next = at<uint64_t>(packed);
      *next++ += as_word(start_);
      continue;
    }
    for (int bit = 1; bit <= words_in_bitmap; ++bit, ++next) {
      if ((packed >> bit & 1) != 0) *next += as_word(start_);
    }
  }
}

bool ElfImage::relocate(Importer import) const {
  // Every library has one constructor from the compiler, which serves only transactional memory.
  const bool has_constructors = entry(DT_INIT_ARRAYSZ) > sizeof(uint64_t);
  if (dynamic_ == nullptr || has_constructors || entry(DT_REL) != 0 || (entry(DT_FLAGS) & DF_TEXTREL) != 0)
    return false;
  for (const Elf64_Phdr& segment : segments_of(start_)) {
    if (segment.p_type == PT_TLS) return false;
    if (is_writable(segment)) prepare_for_writing(start_, segment);
  }
  apply_packed_relocations();
  const auto applies = [&](const Elf64_Rela& relocation) { return apply(relocation, import); };
  return std::ranges::all_of(table<Elf64_Rela>(DT_RELA, DT_RELASZ), applies) &&
         std::ranges::all_of(table<Elf64_Rela>(DT_JMPREL, DT_PLTRELSZ), applies);
}

void* ElfImage::function(std::string_view name) const {
  struct HashTable {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
  };
  const uint64_t table_at = entry(DT_GNU_HASH);
  if (table_at == 0) return nullptr;
  const HashTable& header = *at<const HashTable>(table_at);
  const auto* buckets = at<const uint32_t>(table_at + sizeof header + (header.filter_words * sizeof(uint64_t)));
  const uint32_t* hashes = buckets + header.bucket_count;

  uint32_t hash = 5381;
  for (const char letter : name) hash = (hash * 33) + static_cast<uint8_t>(letter);
  // A bucket's symbols are neighbours, and the hash of its last is odd.
  for (uint32_t number = buckets[hash % header.bucket_count]; number != 0; ++number) {
    const Elf64_Sym& symbol = at<const Elf64_Sym>(entry(DT_SYMTAB))[number];
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && name_of(symbol) == name) return start_ + symbol.st_value;
    if ((hashes[number - header.first_symbol] & 1) != 0) break;
  }
  return nullptr;
}

}  // namespace whittle::engine
