#include "engine/runtime/lifecycle/first_stack.h"

#include <elf.h>
#include <sys/prctl.h>

#include "engine/runtime/schedule/randomness.h"
#include "engine/runtime/system/cpu_model.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

constexpr Address random_bytes_at = layout::stack_top + (start_data_bytes / 2);
constexpr Address platform_at = random_bytes_at + 16;
constexpr Address path_at = random_bytes_at + 64;
constexpr Address strings_at = random_bytes_at + (2 * page_bytes);

std::vector<uint64_t> auxiliary_vector(const Program& program, const LoadedAddresses& loaded) {
  constexpr uint64_t signal_frame_bytes = 3632;
  const uint64_t more_features = settings().cpu == protocol::CpuModel::native ? program.more_features : 0;
  // clang-format off
  return {AT_SYSINFO_EHDR, value(layout::vdso),
          AT_MINSIGSTKSZ,  signal_frame_bytes,
          AT_HWCAP,        shown_cpuid(1, 0).edx,
          AT_PAGESZ,       page_bytes,
          AT_CLKTCK,       100,
          AT_PHDR,         value(loaded.headers),
          AT_PHENT,        sizeof(Elf64_Phdr),
          AT_PHNUM,        loaded.header_count,
          AT_BASE,         value(loaded.loader_base),
          AT_FLAGS,        0,
          AT_ENTRY,        value(loaded.entry),
          AT_UID,          as_word(kernel(SYS_getuid)),
          AT_EUID,         as_word(kernel(SYS_geteuid)),
          AT_GID,          as_word(kernel(SYS_getgid)),
          AT_EGID,         as_word(kernel(SYS_getegid)),
          AT_SECURE,       0,
          AT_RANDOM,       value(random_bytes_at),
          AT_HWCAP2,       more_features,
          AT_EXECFN,       value(path_at),
          AT_PLATFORM,     value(platform_at),
          AT_NULL,         0};
  // clang-format on
}

/// The memory is zeroed, so the string ends by itself. Returns where the next one goes.
Address put_string(Address place, std::string_view string) {
  return place + string.copy(pointer_to<char>(place), string.size()) + 1;
}

/// Where the kernel allows it, its own files under /proc then show the program's data, to other processes too.
bool tell_kernel(StartData& data, const LoadedAddresses& loaded) {
  const Address heap = loaded.heap;
  const std::span words(data.auxiliary_vector);
  const prctl_mm_map map{.start_code = value(layout::near_begin),
                         .end_code = value(layout::near_end),
                         .start_data = value(heap),
                         .end_data = value(heap),
                         .start_brk = value(heap),
                         .brk = value(heap),
                         .start_stack = value(loaded.stack_pointer),
                         .arg_start = value(data.arguments),
                         .arg_end = value(data.environment),
                         .env_start = value(data.environment),
                         .env_end = value(data.end),
                         .auxv = reinterpret_cast<__u64*>(words.data()),
                         .auxv_size = static_cast<uint32_t>(words.size_bytes()),
                         .exe_fd = UINT32_MAX};
  return kernel(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map, 0) == 0;
}

}  // namespace

StartData fill_first_stack(Thread& thread, const Program& program, const LoadedAddresses& loaded) {
  fill_randomly(thread, pointer_to(random_bytes_at), 16);
  put_string(platform_at, "x86_64");
  put_string(path_at, program.path);

  auto* word = pointer_to<uint64_t>(loaded.stack_pointer);
  const auto put_list = [&word](Address place, std::span<const std::string> strings) {
    for (const std::string& string : strings) {
      *word++ = value(place);
      place = put_string(place, string);
    }
    *word++ = 0;
    return place;
  };
  StartData data{.arguments = strings_at, .auxiliary_vector = auxiliary_vector(program, loaded)};
  *word++ = program.arguments.size();
  data.environment = put_list(data.arguments, program.arguments);
  data.end = put_list(data.environment, program.environment);
  std::ranges::copy(data.auxiliary_vector, word);
  data.is_known_to_kernel = tell_kernel(data, loaded);
  return data;
}

}  // namespace whittle::engine
