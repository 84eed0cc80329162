#include "engine/runtime/lifecycle/loader.h"

#include <algorithm>

#include "engine/runtime/lifecycle/executable.h"
#include "engine/runtime/lifecycle/first_stack.h"
#include "engine/runtime/lifecycle/scatter.h"
#include "engine/runtime/lifecycle/vdso.h"

namespace whittle::engine {
namespace {

constexpr int fixed_zeros = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;

struct LoadedFile {
  LoadBias bias;
  Address entry{};
  Address headers{};
  size_t header_count = 0;
  bool executable_stack = false;
  bool is_fixed = false;  ///< It is not position-independent.
  Address begin = layout::user_end;
  Address end{};
};

void require_mapped(long result) {
  if (failed(result)) refuse("the program's segments cannot be mapped; check that it runs by itself", ENOEXEC);
}

void load_segment(Memory& memory, long descriptor, const FilePaths& paths, const Elf64_Phdr& segment, LoadBias bias,
                  ObjectKind kind) {
  const int protection = ((segment.p_flags & PF_R) != 0 ? PROT_READ : 0) |
                         ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                         ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  const Address start = bias.in_memory(FileAddress{segment.p_vaddr});
  const Address begin = align_down(start);
  const Address file_end = start + segment.p_filesz;
  const Address zeros_begin = segment.p_filesz == 0 ? begin : align_up(file_end);
  const Address end = align_up(start + segment.p_memsz);
  if (segment.p_filesz != 0) {
    require_mapped(memory.mmap(begin, file_end - begin, protection, MAP_PRIVATE | MAP_FIXED,
                               static_cast<int>(descriptor), align_down(segment.p_offset), paths, kind));
    if (segment.p_memsz > segment.p_filesz && (protection & PROT_WRITE) != 0) {
      std::memset(pointer_to(file_end), 0, zeros_begin - file_end);
    }
  }
  if (end > zeros_begin) require_mapped(memory.mmap(zeros_begin, end - zeros_begin, protection, fixed_zeros, -1, 0));
}

LoadBias choose_bias(const AddressSpace& picture, const ElfHeaders& elf) {
  if (elf.file.e_type == ET_EXEC) return {};
  FileAddress lowest{UINT64_MAX};
  FileAddress highest{};
  uint64_t alignment = page_bytes;
  for (const Elf64_Phdr& segment : elf.segments) {
    if (segment.p_type != PT_LOAD) continue;
    lowest = std::min(lowest, FileAddress{align_down(segment.p_vaddr)});
    highest = std::max(highest, FileAddress{align_up(segment.p_vaddr + segment.p_memsz)});
    if (std::has_single_bit(segment.p_align)) alignment = std::max(alignment, segment.p_align);
  }
  std::optional<Address> place = picture.place_near(highest - lowest, alignment);
  if (!place) place = picture.place_far(highest - lowest, alignment);
  if (!place) require_mapped(-ENOMEM);
  return LoadBias::between(lowest, *place);
}

/// Closes the descriptor.
LoadedFile load_file(long descriptor, ObjectKind kind) {
  const std::optional<ElfHeaders> elf = read_elf_headers(descriptor);
  if (!elf)
    refuse("the program's loader is not an ELF file for x86-64; check that the program runs by itself", ELIBBAD);
  const FilePaths paths = paths_of(descriptor);
  const LockedSpace space;
  Memory& memory = space->memory;
  const LoadBias bias = choose_bias(memory.picture(), *elf);
  LoadedFile file{.bias = bias,
                  .entry = bias.in_memory(FileAddress{elf->file.e_entry}),
                  .header_count = elf->segments.size(),
                  .is_fixed = elf->file.e_type == ET_EXEC};
  for (const Elf64_Phdr& segment : elf->segments) {
    if (segment.p_type == PT_GNU_STACK) file.executable_stack = (segment.p_flags & PF_X) != 0;
    if (segment.p_type != PT_LOAD) continue;
    load_segment(memory, descriptor, paths, segment, bias, kind);
    file.begin = std::min(file.begin, align_down(bias.in_memory(FileAddress{segment.p_vaddr})));
    file.end = std::max(file.end, align_up(bias.in_memory(FileAddress{segment.p_vaddr + segment.p_memsz})));
    const uint64_t headers_within = elf->file.e_phoff - segment.p_offset;
    if (headers_within < segment.p_filesz) file.headers = bias.in_memory(FileAddress{segment.p_vaddr} + headers_within);
  }
  if (!file.is_fixed) memory.note_placed_file({file.begin, file.end});
  kernel(SYS_close, descriptor);
  return file;
}

void place_heap(Memory& memory, const LoadedFile& executable, const Scatter& scatter) {
  const bool is_low = executable.is_fixed && executable.end < layout::low_end;
  memory.start_heap_at((is_low ? std::max(layout::low_heap, executable.end) : layout::heap) + scatter.heap);
  // An allocator must allow for an earlier `sbrk` of any size, so this moves its blocks within their pages.
  if (scatter.first_break != 0) memory.brk(memory.heap_start() + scatter.first_break);
}

void place_cache(Space& space) {
  const AddressSpace& picture = space.memory.picture();
  std::optional<AddressRange> place = picture.choose_cache_place({space.memory.heap_start(), layout::far_end});
  if (!place) place = picture.choose_cache_place({});
  if (!place) {
    refuse("the program's static data fills the low 2 GB, of which the engine needs 64 MB; link it with -pie");
  }
  space.start_cache_at(*place);
}

/// The kernel grows the stack, within whatever limit the program has by then. All the room for that is kept free.
void map_stack(Memory& memory, bool executable) {
  constexpr uint64_t first_bytes = 128U << 10;
  const int protection = PROT_READ | PROT_WRITE | (executable ? PROT_EXEC : 0);
  require_mapped(
      memory.mmap(layout::stack_top - first_bytes, first_bytes, protection, fixed_zeros | MAP_GROWSDOWN, -1, 0));
  require_mapped(
      memory.mmap(layout::stack_top, start_data_bytes, PROT_READ | PROT_WRITE, fixed_zeros | MAP_NORESERVE, -1, 0));
  memory.picture().add({layout::stack_limit, layout::stack_top, protection, nullptr, Mapping::Backing::stack});
  memory.picture().add({layout::stack_top, layout::stack_top + start_data_bytes, PROT_READ | PROT_WRITE, nullptr,
                        Mapping::Backing::stack});
}

}  // namespace

void load_program(Thread& thread, const Program& program) {
  constexpr uint64_t interrupts_enabled = 0x202;
  LockedSpace()->running_file.set(program.descriptor);
  const std::string loader_path = interpreter_path(program.descriptor);
  const Scatter scatter = chosen_scatter();
  LockedSpace()->memory.picture().shift_places(scatter.code, scatter.mappings);
  const LoadedFile executable = load_file(program.descriptor, ObjectKind::program);
  place_heap(LockedSpace()->memory, executable, scatter);
  LoadedFile loader{.entry = executable.entry};
  if (!loader_path.empty()) loader = load_file(kernel(SYS_open, loader_path.c_str(), O_RDONLY), ObjectKind::library);
  const LockedSpace space;
  if (!loader_path.empty()) {
    const Mapping* code = space->memory.find(loader.entry);
    if (code != nullptr && code->image != nullptr) code->image->is_loader = true;
  }
  map_vdso(*space);
  place_cache(*space);
  map_stack(space->memory, executable.executable_stack);
  const Address stack_pointer = usual_stack_pointer - scatter.stack;
  space->start_data = fill_first_stack(thread, program,
                                       {.headers = executable.headers,
                                        .header_count = executable.header_count,
                                        .entry = executable.entry,
                                        .loader_base = loader.bias.in_memory({}),
                                        .heap = space->memory.heap_start(),
                                        .stack_pointer = stack_pointer});
  thread.position.pc = loader.entry;
  thread.registers[x86::Reg::rsp] = value(stack_pointer);
  thread.registers.flags = interrupts_enabled;
}

}  // namespace whittle::engine
