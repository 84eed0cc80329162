#include "symbols/elf/elf_file.h"

#include <absl/strings/escaping.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <lzma.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/cache_folder.h"

namespace whittle {
namespace {

std::filesystem::file_time_type as_file_time(const timespec& time) {
  using namespace std::chrono;
  return file_clock::from_sys(sys_time<nanoseconds>(seconds(time.tv_sec) + nanoseconds(time.tv_nsec)));
}

std::string build_id_text(Elf* elf) {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
  return size <= 0 ? "" : absl::BytesToHexString({static_cast<const char*>(bytes), static_cast<size_t>(size)});
}

/// Empty if the data is damaged, or would be larger than any symbol table.
std::string unpacked_xz(std::string_view packed) {
  constexpr size_t max_bytes = size_t{1} << 30;
  for (size_t capacity = (16 * packed.size()) + 4096; capacity <= max_bytes; capacity *= 4) {
    std::string plain(capacity, '\0');
    uint64_t memory_limit = max_bytes;
    size_t read = 0;
    size_t written = 0;
    const lzma_ret result =
        lzma_stream_buffer_decode(&memory_limit, 0, nullptr, reinterpret_cast<const uint8_t*>(packed.data()), &read,
                                  packed.size(), reinterpret_cast<uint8_t*>(plain.data()), &written, capacity);
    if (result == LZMA_BUF_ERROR) continue;
    plain.resize(result == LZMA_OK ? written : 0);
    return plain;
  }
  return "";
}

}  // namespace

Descriptor memory_file_with(std::string_view content) {
  Descriptor file(memfd_create("whittle", MFD_CLOEXEC));
  if (file && !write_all(file.get(), content)) file.close();
  return file;
}

std::vector<ElfSection> list_sections(Elf* elf) {
  std::vector<ElfSection> sections;
  if (size_t count = 0; elf_getshdrnum(elf, &count) == 0) sections.reserve(count);
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* handle = elf_nextscn(elf, nullptr); handle != nullptr; handle = elf_nextscn(elf, handle)) {
    ElfSection section{handle};
    if (gelf_getshdr(section.handle, &section.header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, section.header.sh_name);
    section.name = name == nullptr ? "" : name;
    sections.push_back(section);
  }
  return sections;
}

bool ElfSection::is_debug_section(std::string_view kind) const {
  const std::string_view prefix = name.starts_with(".z") ? ".zdebug_" : ".debug_";
  return name.starts_with(prefix) && name.substr(prefix.size()) == kind;
}

std::string_view ElfSection::uncompressed_bytes() const {
  if ((header.sh_flags & SHF_COMPRESSED) != 0) elf_compress(handle, 0, 0);
  if (name.starts_with(".zdebug_")) elf_compress_gnu(handle, 0, 0);
  return bytes();
}

std::string_view ElfSection::bytes() const {
  const Elf_Data* data = elf_getdata(handle, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::optional<ElfFile> ElfFile::open(const Path& path, Descriptor held) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  ElfFile file;
  file.path_ = path;
  file.descriptor_ = held ? std::move(held) : Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.descriptor_ || fstat(file.descriptor_.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  file.elf_.reset(elf_begin(file.descriptor_.get(), ELF_C_READ_MMAP_PRIVATE, nullptr));
  Elf* elf = file.handle();
  if (elf_kind(elf) != ELF_K_ELF || gelf_getehdr(elf, &file.header_) == nullptr) return std::nullopt;

  size_t size = 0;
  const char* content = elf_rawfile(elf, &size);
  file.content_ = {content, size};
  file.build_id_ = build_id_text(elf);
  file.modified_ = as_file_time(status.st_mtim);
  file.status_changed_ = as_file_time(status.st_ctim);
  // A build ID alone will not do: a stripped or damaged copy has the same one.
  file.identity_ =
      fmt::format("{} {} {} {} {} {}", file.build_id_, size, status.st_dev, status.st_ino,
                  file.modified_.time_since_epoch().count(), file.status_changed_.time_since_epoch().count());
  file.sections_ = list_sections(elf);
  for (const ElfSection& section : file.sections_) {
    if (section.is_code()) file.code_.emplace_back(section.start(), section.end());
  }
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD) file.segments_.push_back(segment);
  }
  return file;
}

bool ElfFile::has_changed_since_opening() const {
  struct stat status{};
  return fstat(descriptor_.get(), &status) != 0 || as_file_time(status.st_ctim) != status_changed_;
}

bool ElfFile::is_settled(std::filesystem::file_time_type now) const {
  return is_known_by_status(descriptor_.get(), std::chrono::file_clock::to_sys(status_changed_),
                            std::chrono::file_clock::to_sys(now));
}

const ElfSection* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &ElfSection::name);
  return found == sections_.end() || found->header.sh_type == SHT_NOBITS ? nullptr : &*found;
}

const ElfSection* ElfFile::section_of_type(uint32_t type) const {
  const auto found =
      std::ranges::find(sections_, type, [](const ElfSection& section) { return section.header.sh_type; });
  return found == sections_.end() ? nullptr : &*found;
}

const ElfSection* ElfFile::debug_section(std::string_view name) const {
  const auto found = std::ranges::find_if(sections_, [&](const ElfSection& each) {
    return each.is_debug_section(name) && each.header.sh_type != SHT_NOBITS;
  });
  return found == sections_.end() ? nullptr : &*found;
}

const ElfFile* ElfFile::embedded_file() const {
  const ElfSection* packed = section(".gnu_debugdata");
  if (embedded_ || packed == nullptr) return embedded_.get();
  if (std::optional<ElfFile> file = open("", memory_file_with(unpacked_xz(packed->bytes())))) {
    embedded_ = std::make_unique<ElfFile>(std::move(*file));
  }
  return embedded_.get();
}

std::string_view ElfFile::bytes_at(FileAddress address) const {
  for (const GElf_Phdr& segment : segments_) {
    const uint64_t offset_in_segment = address - FileAddress{segment.p_vaddr};
    if (offset_in_segment >= segment.p_filesz || segment.p_offset > content_.size()) continue;
    const std::string_view bytes = content_.substr(segment.p_offset, segment.p_filesz);
    return bytes.substr(std::min<uint64_t>(offset_in_segment, bytes.size()));
  }
  return {};
}

bool ElfFile::has_bytes_at(FileAddress address, std::string_view bytes) const {
  constexpr size_t mapped_by_one_fault = size_t{64} << 10;
  const std::string_view loaded = bytes_at(address);
  std::array<char, 16> copy{};
  if (content_.size() <= mapped_by_one_fault || bytes.size() > std::min(copy.size(), loaded.size())) {
    return loaded.starts_with(bytes);
  }
  const ssize_t got = pread(descriptor_.get(), copy.data(), bytes.size(), loaded.data() - content_.data());
  return got == std::ssize(bytes) && std::string_view(copy.data(), bytes.size()) == bytes;
}

void add_section_size(LoadedSizes& sizes, const GElf_Shdr& header) {
  if ((header.sh_flags & SHF_ALLOC) == 0) return;
  const bool is_text = (header.sh_flags & SHF_EXECINSTR) != 0 || (header.sh_flags & SHF_WRITE) == 0;
  const auto bytes = static_cast<Count>(header.sh_size);
  if (is_text) {
    sizes.text += bytes;
  } else if (header.sh_type == SHT_NOBITS) {
    sizes.bss += bytes;
  } else {
    sizes.data += bytes;
  }
}

bool is_system_object(std::string_view name) {
  return name.starts_with("libc.so") || name.starts_with("libc-2.") || name.starts_with("libc.musl") ||
         name.starts_with("ld-linux") || name.starts_with("ld-2.") || name.starts_with("ld-musl");
}

LoadedSizes loaded_sizes(const std::vector<ElfSection>& sections) {
  LoadedSizes sizes;
  for (const ElfSection& section : sections) add_section_size(sizes, section.header);
  return sizes;
}

bool ElfFile::is_code(FileAddress address) const {
  return std::ranges::any_of(code_,
                             [&](const auto& range) { return range.first <= address && address < range.second; });
}

}  // namespace whittle
