#include "engine/runtime/syscalls/machine_calls.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "engine/runtime/metering/varying_inputs.h"
#include "engine/runtime/schedule/randomness.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/machine_figures.h"
#include "engine/runtime/system/cpu_model.h"

namespace whittle::engine {
namespace {

constexpr std::string_view host_name = "whittle";

uint64_t mask_of_all_processors() { return UINT64_MAX >> (64 - settings().cpus); }

/// The task that the call's first argument names. Null for one outside the run.
RunState::Task* task_named_by(const Call& call) {
  const int id = call.integer(0) == 0 ? call.thread.identity.virtual_tid : virtual_id(call.integer(0));
  return is_hosted_id(id) ? &task_of(id) : nullptr;
}

bool task_exists(int id) { return kernel(SYS_getpgid, id) != -ESRCH; }

bool are_random_flags(int flags) {
  const int source = flags & ~GRND_NONBLOCK;
  return source == 0 || source == GRND_RANDOM || source == GRND_INSECURE;
}

/// As /proc/cpuinfo, from what `cpuid` says.
std::string describe_processors() {
  const protocol::FeatureWords features = {shown_cpuid(1, 0).ecx, shown_cpuid(7, 0).ebx,
                                           shown_cpuid(0x8000'0001, 0).ecx};
  std::string flags = "fpu tsc cx8 cmov clflush mmx fxsr sse sse2 syscall nx rdtscp lm constant_tsc nonstop_tsc";
  for (const protocol::CpuFeature& feature : protocol::cpu_features) {
    if (feature.is_in(features) && !feature.name.empty()) flags += text(" ", feature.name);
  }
  // Each of these ends with zeros, which make it a string.
  const CpuidAnswer maker = shown_cpuid(0, 0);
  const std::array<uint32_t, 4> vendor = {maker.ebx, maker.edx, maker.ecx, 0};
  const std::array<CpuidAnswer, 4> brand = {shown_cpuid(0x8000'0002, 0), shown_cpuid(0x8000'0003, 0),
                                            shown_cpuid(0x8000'0004, 0)};
  const uint32_t count = settings().cpus;
  std::string description;
  for (uint32_t number = 0; number < count; ++number) {
    description += text("processor\t: ", number, "\nvendor_id\t: ", reinterpret_cast<const char*>(vendor.data()),
                        "\nmodel name\t: ", reinterpret_cast<const char*>(brand.data()),
                        "\ncpu MHz\t\t: 1000.000\nphysical id\t: 0\nsiblings\t: ", count, "\ncore id\t\t: ", number,
                        "\ncpu cores\t: ", count, "\nflags\t\t: ", flags, "\n\n");
  }
  return description;
}

/// As /proc/stat, in which libuv counts the processors. The lines about anything else are the kernel's.
std::optional<std::string> describe_activity() {
  const long file = kernel(SYS_open, "/proc/stat", O_RDONLY | O_CLOEXEC);
  if (failed(file)) return std::nullopt;
  const std::string real = read_to_end(file);
  kernel(SYS_close, file);
  std::string_view rest = real;
  while (rest.starts_with("cpu")) take_line(rest);
  return text(idle_processors(), rest);
}

std::string list_of_processors() { return settings().cpus == 1 ? "0\n" : text("0-", settings().cpus - 1, "\n"); }

/// Go, Rust and Java take a control group's quota for the number of processors where it is lower.
std::optional<std::string> quota_without_limit(const std::string& path) {
  const std::string_view name = base_name(path);
  if ((name != "cpu.max" && name != "cpu.cfs_quota_us") || failed(kernel(SYS_access, path.c_str(), F_OK))) {
    return std::nullopt;
  }
  return name == "cpu.max" ? "max 100000\n" : "-1\n";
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

}  // namespace

long get_random_bytes(Call& call) {
  if (settings().hermetic) {
    return are_random_flags(call.integer(2)) ? fill_program_randomly(call.thread, call.address(0), call[1]) : -EINVAL;
  }
  // glibc's malloc takes one word, for a key that no path depends on.
  const bool looks_like_malloc = call[1] == sizeof(uint64_t) && call[2] == GRND_NONBLOCK;
  bool& malloc_has_key = call.process().counting.malloc_has_key;
  if (looks_like_malloc && !malloc_has_key) {
    malloc_has_key = true;
  } else {
    note_varying_input(call.thread, InputKind::random, call.description.name);
  }
  return call.run();
}

long describe_system(Call& call) {
  utsname names{};
  kernel(SYS_uname, &names);
  std::memset(names.nodename, 0, sizeof names.nodename);
  host_name.copy(names.nodename, host_name.size());
  return write_program(call.address(0), names);
}

long describe_load(Call& call) {
  struct sysinfo real{};
  kernel(SYS_sysinfo, &real);
  const struct sysinfo shown{.uptime = read_virtual_clock(call.thread, CLOCK_BOOTTIME) / nanoseconds_per_second,
                             .totalram = real.totalram,
                             .freeram = real.totalram / 2,
                             .procs = 1,
                             .mem_unit = real.mem_unit};
  return write_program(call.address(0), shown);
}

long get_affinity(Call& call) {
  if (!task_exists(call.integer(0))) return -ESRCH;
  const RunState::Task* const task = task_named_by(call);
  const uint64_t mask = mask_of_all_processors() & ~(task != nullptr ? task->barred_processors : 0);
  if (call.integer(1) == 0 || call[1] % sizeof mask != 0) return -EINVAL;
  const long error = write_program(call.address(2), mask);
  return error != 0 ? error : static_cast<long>(sizeof mask);
}

// The task goes on using all the real processors.
long set_affinity(Call& call) {
  if (!task_exists(call.integer(0))) return -ESRCH;
  const auto mask_bytes = static_cast<uint32_t>(call.integer(1));
  uint64_t wanted = 0;
  for (uint32_t byte = 0; byte < mask_bytes && byte * 8 < settings().cpus; ++byte) {
    const std::optional<uint8_t> processors = read_program<uint8_t>(call.address(2) + byte);
    if (!processors) return -EFAULT;
    wanted |= uint64_t{*processors} << (byte * 8);
  }
  if ((wanted & mask_of_all_processors()) == 0) return -EINVAL;
  if (RunState::Task* const task = task_named_by(call)) task->barred_processors = ~wanted;
  return 0;
}

uint32_t shown_processor(const Thread& thread) {
  return std::countr_one(task_of(thread.identity.virtual_tid).barred_processors);
}

long get_processor(Call& call) {
  const long error = write_program_if_wanted(call.address(0), shown_processor(call.thread));
  return error != 0 ? error : write_program_if_wanted(call.address(1), uint32_t{0});
}

std::optional<std::string> machine_file_content(Thread& thread, std::string_view path) {
  if (take_prefix(path, "/sys/devices/system/cpu/")) {
    const bool lists_processors = path == "online" || path == "possible" || path == "present";
    return lists_processors ? std::optional(list_of_processors()) : std::nullopt;
  }
  if (path.starts_with("/sys/fs/cgroup/") && settings().cpus > 1) return quota_without_limit(std::string(path));
  if (path == "/proc/cpuinfo") return describe_processors();
  if (path == "/proc/stat" && settings().cpus > 1 && !settings().takes_turns()) return describe_activity();
  if (path == "/proc/sys/kernel/random/uuid") return random_uuid(thread);
  if (path == "/proc/sys/kernel/hostname") return text(host_name, "\n");
  return std::nullopt;
}

}  // namespace whittle::engine
