// The machine has one processor and a fixed name.

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "engine/runtime/calls/proc_files.h"
#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/text.h"

namespace whittle::engine {
namespace {

constexpr std::string_view host_name = "whittle";

long describe_system(Call& call) {
  utsname names{};
  kernel(SYS_uname, &names);
  std::memset(names.nodename, 0, sizeof names.nodename);
  host_name.copy(names.nodename, host_name.size());
  return write_program(call[0], names);
}

long describe_load(Call& call) {
  struct sysinfo real{};
  kernel(SYS_sysinfo, &real);
  const struct sysinfo shown{
      .uptime = (clock_origin(CLOCK_BOOTTIME) + read_virtual_time(call.thread)) / nanoseconds_per_second,
      .totalram = real.totalram,
      .freeram = real.totalram / 2,
      .procs = 1,
      .mem_unit = real.mem_unit};
  return write_program(call[0], shown);
}

Answer open_machine_file(Call& call) {
  const std::string path = read_program_text(call[*path_argument(call)]).value_or("");
  for (const std::string_view list : {"online", "possible", "present"}) {
    if (path == text("/sys/devices/system/cpu/", list)) return open_made_up_file(call, "0\n");
  }
  return path == "/proc/sys/kernel/hostname" ? Answer(open_made_up_file(call, text(host_name, "\n"))) : std::nullopt;
}

}  // namespace

Answer machine_call(Call& call) {
  switch (call.number) {
    case SYS_uname:
      return describe_system(call);
    case SYS_sysinfo:
      return describe_load(call);
    case SYS_sched_getaffinity:
      if (call[1] < sizeof(uint64_t)) return -EINVAL;
      return write_program(call[2], uint64_t{1}) == 0 ? static_cast<long>(sizeof(uint64_t)) : -EFAULT;
    case SYS_sched_setaffinity:
      return 0;
    case SYS_getcpu:
      for (const Address place : {call[0], call[1]}) {
        if (place != 0 && write_program(place, uint32_t{0}) != 0) return -EFAULT;
      }
      return 0;
    default:
      return opens_file(call) ? open_machine_file(call) : std::nullopt;
  }
}

}  // namespace whittle::engine
