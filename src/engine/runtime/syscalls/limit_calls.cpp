#include "engine/runtime/syscalls/limit_calls.h"

#include <linux/capability.h>

namespace whittle::engine {
namespace {

bool may_raise_hard_limits() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  kernel(SYS_capget, &header, sets.data());
  if ((sets[0].effective & CAP_TO_MASK(CAP_SYS_RESOURCE)) == 0) return false;
  // The capability counts only in the machine's first user namespace, whose number is fixed.
  constexpr std::string_view first_namespace = "user:[4026531837]";
  std::array<char, 32> name{};
  return failed(kernel(SYS_readlink, "/proc/self/ns/user", name.data(), name.size() - 1)) ||
         name.data() == first_namespace;
}

long change_limit(ProcessLimits& limits, int resource, rlimit wanted, rlimit real) {
  if (wanted.rlim_cur > wanted.rlim_max) return -EINVAL;
  if (wanted.rlim_max > limits[resource].value_or(real).rlim_max && !may_raise_hard_limits()) return -EPERM;
  const rlimit for_kernel{
      ProcessLimits::is_on_memory(resource) ? std::max(real.rlim_cur, wanted.rlim_cur) : wanted.rlim_cur,
      std::max(real.rlim_max, wanted.rlim_max)};
  const long result = kernel(SYS_setrlimit, resource, &for_kernel);
  if (result == 0) limits.set(resource, wanted);
  return result;
}

/// Either address may be null.
long exchange_limit(Call& call, int resource, Address wanted_at, Address old_at) {
  const std::optional<rlimit> wanted = read_program<rlimit>(wanted_at);
  if (wanted_at != Address::null && !wanted) return -EFAULT;
  const LockedSpace space;
  ProcessLimits& limits = call.process().limits;
  rlimit real{};
  kernel(SYS_getrlimit, resource, &real);
  const rlimit old = limits[resource].value_or(real);
  const long error = wanted ? change_limit(limits, resource, *wanted, real) : 0;
  return error != 0 ? error : write_program_if_wanted(old_at, old);
}

}  // namespace

long get_limit(Call& call) {
  if (!ProcessLimits::covers(call.integer(0)) || call[1] == 0) return call.run();
  return exchange_limit(call, call.integer(0), Address::null, call.address(1));
}

long set_limit(Call& call) {
  if (!ProcessLimits::covers(call.integer(0)) || call[1] == 0) return call.run();
  return exchange_limit(call, call.integer(0), call.address(1), Address::null);
}

long get_and_set_limit(Call& call) {
  if (!ProcessLimits::covers(call.integer(1))) return call.run();
  if (call.integer(0) != 0 && !is_in_process(call.thread, call.integer(0))) return call.run();
  return exchange_limit(call, call.integer(1), call.address(2), call.address(3));
}

}  // namespace whittle::engine
