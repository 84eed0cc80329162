#include "engine/runtime/memory/images.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

constexpr std::string_view generated_path = "[jit]";

/// A copy may have been patched, or may lack what followed the code in its last page. Zeros prove nothing.
bool mostly_equal(std::span<const char> original, std::span<const char> copy) {
  long lead = 0;
  for (size_t index = 0; index < original.size(); ++index) {
    if (copy[index] != 0) lead += original[index] == copy[index] ? 1 : -1;
  }
  return lead > 0;
}

void report_if_region_is_lost(const Mapping& former) {
  const auto starts_region = [&](const Hook& hook) {
    return (hook.roles & protocol::FunctionStart::region) != 0 && hook.address >= former.begin &&
           hook.address < former.end;
  };
  if (std::ranges::none_of(former.image->hooks, starts_region)) return;
  post_notice(header().miscounted, {"other memory took the place of the code of ", former.image->path,
                                    ", which has gone since, so a region in it may be missed; keep the file"});
}

}  // namespace

std::optional<ElfHeaders> read_elf_headers(long descriptor) {
  ElfHeaders elf{};
  const Elf64_Ehdr& file = elf.file;
  if (kernel(SYS_pread64, descriptor, &elf.file, sizeof file, 0) != sizeof file) return std::nullopt;
  const bool ours = std::memcmp(file.e_ident, ELFMAG, SELFMAG) == 0 && file.e_ident[EI_CLASS] == ELFCLASS64 &&
                    file.e_machine == EM_X86_64 && (file.e_type == ET_EXEC || file.e_type == ET_DYN);
  if (!ours || file.e_phentsize != sizeof(Elf64_Phdr) || file.e_phnum == 0) return std::nullopt;
  elf.segments.resize(file.e_phnum);
  const auto bytes = static_cast<long>(std::span(elf.segments).size_bytes());
  if (kernel(SYS_pread64, descriptor, elf.segments.data(), bytes, file.e_phoff) != bytes) return std::nullopt;
  return elf;
}

Shared<Image> Images::add(const std::string& path, ObjectKind kind, LoadBias bias, uint64_t file_bytes) {
  const auto [object, is_new] = objects_.try_emplace(path, objects_.size());
  if (is_new) log_.append(protocol::ObjectRecord{{}, kind, file_bytes}, with_nul(path));
  return Shared(Image{.object = object->second, .bias = bias, .path = path});
}

Shared<Image> Images::add_mapped(Address address, uint64_t size, int descriptor, uint64_t offset,
                                 const FilePaths& paths, ObjectKind kind) {
  const std::optional<ElfHeaders> elf = read_elf_headers(descriptor);
  if (!elf) return nullptr;
  struct stat status{};
  kernel(SYS_fstat, descriptor, &status);
  for (const Elf64_Phdr& segment : elf->segments) {
    const bool overlaps = offset < segment.p_offset + segment.p_filesz && segment.p_offset < offset + size;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || !overlaps) continue;
    // Only the code has to be in the file: the loader maps a library's whole span as its first segment.
    if (std::cmp_greater(segment.p_offset + segment.p_filesz, status.st_size)) return nullptr;
    const FileAddress in_file = FileAddress{segment.p_vaddr} + (offset - segment.p_offset);
    Shared<Image> image = add(paths.launchers, kind, LoadBias::between(in_file, address), status.st_size);
    image->own_path = paths.own;
    image->file_start = address - offset;
    image->file = protocol::FileVersion::of(status);
    return image;
  }
  return nullptr;
}

Image& Images::of(const Mapping& mapping) {
  if (mapping.image != nullptr) return *mapping.image;
  if (generated_ == nullptr) {
    generated_ = add(std::string(generated_path), ObjectKind::generated, {});
    generated_->hooks_known = true;
  }
  return *generated_;
}

uint32_t Images::add_generated_object() {
  const auto number = static_cast<uint32_t>(objects_.size());
  objects_.emplace(text(generated_path, " ", number), number);
  const std::string path(generated_path);
  log_.append(protocol::ObjectRecord{{}, ObjectKind::generated}, with_nul(path));
  return number;
}

bool still_holds_its_code(const Mapping& former) {
  constexpr uint64_t most_samples = 64;
  const Image& image = *former.image;
  const long file = kernel(SYS_open, image.own_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status{};
  if (failed(kernel(SYS_fstat, file, &status)) || status.st_ino != image.file.inode) {
    kernel(SYS_close, file);
    report_if_region_is_lost(former);
    return false;
  }
  const uint64_t step = align_up((former.end - former.begin) / most_samples + 1);
  int lead = 0;
  for (Address page = former.begin; page < former.end; page += step) {
    std::array<char, page_bytes> in_file{};
    std::array<char, page_bytes> in_memory{};
    const long size = kernel(SYS_pread64, file, in_file.data(), in_file.size(), page - image.file_start);
    read_program_bytes(page, in_memory.data(), in_memory.size());
    lead += size > 0 && mostly_equal(std::span(in_file).first(size), in_memory) ? 1 : -1;
  }
  kernel(SYS_close, file);
  return lead > 0;
}

void report_if_rewritten(const Mapping& mapping) {
  if (!mapping.translated || !mapping.is_stable() || mapping.backing != Mapping::Backing::private_file) return;
  const Image& image = *mapping.image;
  struct stat now{};
  if (failed(kernel(SYS_stat, image.own_path.c_str(), &now)) || now.st_ino != image.file.inode) return;
  if (protocol::FileVersion::of(now).modified_nanoseconds != image.file.modified_nanoseconds) {
    post_notice(header().rewritten, {image.path});
  }
}

}  // namespace whittle::engine
