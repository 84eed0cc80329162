#include "engine/runtime/start/loader.h"

#include <sys/auxv.h>

#include <algorithm>

#include "engine/runtime/calls/proc_files.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/cpu_model.h"
#include "engine/runtime/hermetic/randomness.h"
#include "engine/runtime/memory/mapping.h"
#include "engine/runtime/start/executable.h"
#include "engine/runtime/start/vdso.h"
#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;

// Above the stack proper, so that the stack pointer does not depend on how much of each there is.
constexpr Address first_stack_pointer = layout::stack_top - 16;
constexpr Address random_bytes_at = layout::stack_top + (8U << 20);
constexpr Address platform_at = random_bytes_at + 16;
constexpr Address path_at = random_bytes_at + 64;
constexpr Address strings_at = random_bytes_at + (2 * page_bytes);
constexpr uint64_t start_data_bytes = 16U << 20;

struct LoadedFile {
  Address bias = 0;
  Address entry = 0;
  Address headers = 0;
  size_t header_count = 0;
  bool executable_stack = false;
};

Address mapped(long result) {
  if (failed(result)) refuse("the program's segments cannot be mapped; check that it runs by itself", ENOEXEC);
  return result;
}

void load_segment(long descriptor, const Elf64_Phdr& segment, Address bias, ObjectKind kind) {
  const int protection = ((segment.p_flags & PF_R) != 0 ? PROT_READ : 0) |
                         ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                         ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  const Address begin = align_down(bias + segment.p_vaddr);
  const Address file_end = bias + segment.p_vaddr + segment.p_filesz;
  const Address zeros_begin = segment.p_filesz == 0 ? begin : align_up(file_end);
  const Address end = align_up(bias + segment.p_vaddr + segment.p_memsz);
  if (segment.p_filesz != 0) {
    mapped(map_program(begin, file_end - begin, protection, MAP_PRIVATE | MAP_FIXED, static_cast<int>(descriptor),
                       align_down(segment.p_offset), kind));
    if (segment.p_memsz > segment.p_filesz && (protection & PROT_WRITE) != 0)
      std::memset(reinterpret_cast<void*>(file_end), 0, zeros_begin - file_end);
  }
  if (end > zeros_begin) mapped(map_program(zeros_begin, end - zeros_begin, protection, anonymous | MAP_FIXED, -1, 0));
}

Address choose_bias(const ElfHeaders& elf) {
  if (elf.file.e_type == ET_EXEC) return 0;
  Address lowest = UINT64_MAX;
  Address highest = 0;
  uint64_t alignment = page_bytes;
  for (const Elf64_Phdr& segment : elf.segments) {
    if (segment.p_type != PT_LOAD) continue;
    lowest = std::min(lowest, align_down(segment.p_vaddr));
    highest = std::max(highest, align_up(segment.p_vaddr + segment.p_memsz));
    if (std::has_single_bit(segment.p_align)) alignment = std::max(alignment, segment.p_align);
  }
  const Address near = address_space.place_near(highest - lowest, alignment);
  return (near != 0 ? near : address_space.place_far(highest - lowest, alignment)) - lowest;
}

LoadedFile load_file(long descriptor, ObjectKind kind) {
  const std::optional<ElfHeaders> elf = read_elf_headers(descriptor);
  if (!elf)
    refuse("the program's loader is not an ELF file for x86-64; check that the program runs by itself", ELIBBAD);
  const Address bias = choose_bias(*elf);
  LoadedFile file{bias, bias + elf->file.e_entry, 0, elf->segments.size()};
  for (const Elf64_Phdr& segment : elf->segments) {
    if (segment.p_type == PT_GNU_STACK) file.executable_stack = (segment.p_flags & PF_X) != 0;
    if (segment.p_type != PT_LOAD) continue;
    load_segment(descriptor, segment, bias, kind);
    if (elf->file.e_phoff - segment.p_offset < segment.p_filesz)
      file.headers = bias + segment.p_vaddr + (elf->file.e_phoff - segment.p_offset);
  }
  kernel(SYS_close, descriptor);
  return file;
}

/// The kernel grows it, within whatever limit the program has by then.
void map_stack(bool executable) {
  constexpr uint64_t first_bytes = 128U << 10;
  const int protection = PROT_READ | PROT_WRITE | (executable ? PROT_EXEC : 0);
  mapped(map_program(layout::stack_top - first_bytes, first_bytes, protection, anonymous | MAP_FIXED | MAP_GROWSDOWN,
                     -1, 0));
  mapped(map_program(layout::stack_top, start_data_bytes, PROT_READ | PROT_WRITE, anonymous | MAP_FIXED | MAP_NORESERVE,
                     -1, 0));
  address_space.add({layout::stack_limit, layout::stack_top, protection});
}

std::vector<uint64_t> auxiliary_vector(const LoadedFile& executable, Address loader_base) {
  constexpr uint64_t signal_frame_bytes = 3632;
  const uint64_t more_features = arena::settings().cpu == protocol::CpuModel::native ? getauxval(AT_HWCAP2) : 0;
  // clang-format off
  return {AT_SYSINFO_EHDR, layout::vdso,
          AT_MINSIGSTKSZ,  signal_frame_bytes,
          AT_HWCAP,        model_cpuid(1, 0).edx,
          AT_PAGESZ,       page_bytes,
          AT_CLKTCK,       100,
          AT_PHDR,         executable.headers,
          AT_PHENT,        sizeof(Elf64_Phdr),
          AT_PHNUM,        executable.header_count,
          AT_BASE,         loader_base,
          AT_FLAGS,        0,
          AT_ENTRY,        executable.entry,
          AT_UID,          as_word(kernel(SYS_getuid)),
          AT_EUID,         as_word(kernel(SYS_geteuid)),
          AT_GID,          as_word(kernel(SYS_getgid)),
          AT_EGID,         as_word(kernel(SYS_getegid)),
          AT_SECURE,       0,
          AT_RANDOM,       random_bytes_at,
          AT_HWCAP2,       more_features,
          AT_EXECFN,       path_at,
          AT_PLATFORM,     platform_at,
          AT_NULL,         0};
  // clang-format on
}

/// Returns where the next string goes.
Address put_string(Address place, std::string_view string) {
  return place + string.copy(reinterpret_cast<char*>(place), string.size()) + 1;
}

void fill_stack(Thread& thread, const Program& program, std::vector<uint64_t> auxiliary) {
  fill_randomly(thread, reinterpret_cast<void*>(random_bytes_at), 16);
  put_string(platform_at, "x86_64");
  put_string(path_at, program.path);

  auto* word = reinterpret_cast<uint64_t*>(first_stack_pointer);
  const auto put_list = [&word](Address place, std::span<const std::string> strings) {
    for (const std::string& string : strings) place = put_string(*word++ = place, string);
    *word++ = 0;
    return place;
  };
  *word++ = program.arguments.size();
  const Address environment_at = put_list(strings_at, program.arguments);
  const Address end = put_list(environment_at, program.environment);
  std::ranges::copy(auxiliary, word);
  show_start_data({strings_at, environment_at, end, std::move(auxiliary)}, first_stack_pointer);
}

}  // namespace

void load_program(Thread& thread, const Program& program) {
  constexpr uint64_t interrupts_enabled = 0x202;
  const Holding holding(space_lock);
  const std::string loader_path = interpreter_path(program.descriptor);
  const LoadedFile executable = load_file(program.descriptor, ObjectKind::program);
  LoadedFile loader{.entry = executable.entry};
  if (!loader_path.empty()) {
    loader = load_file(kernel(SYS_open, loader_path.c_str(), O_RDONLY), ObjectKind::library);
    if (Mapping* code = address_space.find(loader.entry); code != nullptr && code->image != nullptr)
      code->image->is_loader = true;
  }
  map_vdso();
  map_stack(executable.executable_stack);
  fill_stack(thread, program, auxiliary_vector(executable, loader.bias));
  thread.pc = loader.entry;
  thread.registers[x86::Reg::rsp] = first_stack_pointer;
  thread.registers.flags = interrupts_enabled;
}

}  // namespace whittle::engine
