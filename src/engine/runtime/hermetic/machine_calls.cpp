// The machine has one processor and a fixed name.

#include <cpuid.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "engine/runtime/calls/proc_files.h"
#include "engine/runtime/cpu_model.h"
#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/hermetic/randomness.h"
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

long use_affinity(Call& call) {
  constexpr uint64_t only_processor = 1;
  if (kernel(SYS_getpgid, real_id(call.integer(0))) == -ESRCH) return -ESRCH;
  if (call.number == SYS_sched_setaffinity)
    return (read_program<uint8_t>(call[2]).value_or(0) & only_processor) != 0 ? 0 : -EINVAL;
  if (call[1] < sizeof only_processor) return -EINVAL;
  return write_program(call[2], only_processor) == 0 ? static_cast<long>(sizeof only_processor) : -EFAULT;
}

/// As /proc/cpuinfo, from what CPUID says.
std::string describe_processor() {
  struct Feature {
    std::string_view name;
    uint32_t word, bit;
  };
  const CpuidAnswer basic = model_cpuid(1, 0);
  const uint32_t structured = model_cpuid(7, 0).ebx;
  const uint32_t extended = model_cpuid(0x8000'0001, 0).ecx;
  // clang-format off
  const std::initializer_list<Feature> features = {
      {"pni", basic.ecx, bit_SSE3},           {"pclmulqdq", basic.ecx, bit_PCLMUL},   {"ssse3", basic.ecx, bit_SSSE3},
      {"fma", basic.ecx, bit_FMA},            {"cx16", basic.ecx, bit_CMPXCHG16B},    {"sse4_1", basic.ecx, bit_SSE4_1},
      {"sse4_2", basic.ecx, bit_SSE4_2},      {"movbe", basic.ecx, bit_MOVBE},        {"popcnt", basic.ecx, bit_POPCNT},
      {"aes", basic.ecx, bit_AES},            {"xsave", basic.ecx, bit_XSAVE},        {"avx", basic.ecx, bit_AVX},
      {"f16c", basic.ecx, bit_F16C},          {"lahf_lm", extended, bit_LAHF_LM},     {"abm", extended, bit_LZCNT},
      {"bmi1", structured, bit_BMI},          {"avx2", structured, bit_AVX2},         {"bmi2", structured, bit_BMI2},
      {"avx512f", structured, bit_AVX512F},   {"avx512dq", structured, bit_AVX512DQ}, {"adx", structured, bit_ADX},
      {"avx512cd", structured, bit_AVX512CD}, {"avx512bw", structured, bit_AVX512BW},
      {"avx512vl", structured, bit_AVX512VL}};
  // clang-format on
  std::string flags = "fpu tsc cx8 cmov clflush mmx fxsr sse sse2 syscall nx rdtscp lm constant_tsc nonstop_tsc";
  for (const auto& [name, word, bit] : features) {
    if ((word & bit) != 0) flags += text(" ", name);
  }
  const CpuidAnswer maker = model_cpuid(0, 0);
  const std::array<uint32_t, 4> vendor = {maker.ebx, maker.edx, maker.ecx, 0};
  const std::array<CpuidAnswer, 4> brand = {model_cpuid(0x8000'0002, 0), model_cpuid(0x8000'0003, 0),
                                            model_cpuid(0x8000'0004, 0)};
  return text("processor\t: 0\nvendor_id\t: ", reinterpret_cast<const char*>(vendor.data()),
              "\nmodel name\t: ", reinterpret_cast<const char*>(brand.data()),
              "\ncpu MHz\t\t: 1000.000\nphysical id\t: 0\nsiblings\t: 1\ncore id\t\t: 0\ncpu cores\t: 1\nflags\t\t: ",
              flags, "\n\n");
}

std::string random_uuid(Thread& thread) {
  std::string uuid = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx\n";
  for (char& digit : uuid) {
    uint8_t byte = 0;
    fill_randomly(thread, &byte, 1);
    if (digit == 'x') digit = "0123456789abcdef"[byte % 16];
  }
  return uuid;
}

Answer open_machine_file(Call& call) {
  const std::string path = read_program_text(call[*path_argument(call)]).value_or("");
  for (const std::string_view list : {"online", "possible", "present"}) {
    if (path == text("/sys/devices/system/cpu/", list)) return open_made_up_file(call, "0\n");
  }
  if (path == "/proc/cpuinfo") return open_made_up_file(call, describe_processor());
  if (path == "/proc/sys/kernel/random/uuid") return open_made_up_file(call, random_uuid(call.thread));
  return path == "/proc/sys/kernel/hostname" ? Answer(open_made_up_file(call, text(host_name, "\n"))) : std::nullopt;
}

}  // namespace

Answer machine_call(Call& call) {
  switch (call.number) {
    case SYS_uname:
      return describe_system(call);
    case SYS_sysinfo:
      return describe_load(call);
    case SYS_clock_settime:  // What the program has read is made up, and must never be set on the real machine.
    case SYS_clock_adjtime:
    case SYS_settimeofday:
    case SYS_adjtimex:
    case SYS_sethostname:
      return -EPERM;
    case SYS_sched_getaffinity:
    case SYS_sched_setaffinity:
      return use_affinity(call);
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
