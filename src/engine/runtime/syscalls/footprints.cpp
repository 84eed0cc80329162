#include "engine/runtime/syscalls/footprints.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <climits>

#include "engine/runtime/syscalls/paths.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/tasks/guarding.h"

namespace whittle::engine {
namespace {

/// The largest structure that a listed call fills in is the 390 bytes of `utsname`.
constexpr uint64_t structure_bytes = 512;

/// Builds a footprint from a call's arguments, by their positions.
class Touched {
 public:
  explicit Touched(const Call& call) : call_(call) {}
  operator Footprint() const { return footprint_; }  // NOLINT(google-explicit-constructor)

  Touched& structures(std::initializer_list<size_t> positions) {
    for (const size_t position : positions) {
      if (call_.arguments[position] != 0) footprint_.add(call_.address(position), structure_bytes);
    }
    return *this;
  }
  Touched& bytes(size_t position, uint64_t size) {
    footprint_.add(call_.address(position), size);
    return *this;
  }
  /// Its length is the next argument.
  Touched& buffer(size_t position) { return bytes(position, call_.arguments[position + 1]); }
  /// The same, where the kernel takes only 32 bits of that.
  Touched& array(size_t position, uint64_t element_bytes) {
    return bytes(position, static_cast<uint32_t>(call_.arguments[position + 1]) * element_bytes);
  }
  /// A call fails whole if it cannot read its vectors.
  Touched& vectors(Address first, uint64_t count) {
    for (uint64_t index = 0; index < std::min<uint64_t>(count, IOV_MAX); ++index) {
      const std::optional<iovec> vector = read_program<iovec>(first + (index * sizeof(iovec)));
      if (!vector) break;
      footprint_.add(address_of(vector->iov_base), vector->iov_len);
    }
    return *this;
  }
  Touched& message(size_t position) {
    const msghdr message = read_program<msghdr>(call_.address(position)).value_or(msghdr{});
    footprint_.add(address_of(message.msg_name), message.msg_namelen);
    footprint_.add(address_of(message.msg_control), message.msg_controllen);
    return bytes(position, sizeof message).vectors(address_of(message.msg_iov), message.msg_iovlen);
  }

 private:
  const Call& call_;
  Footprint footprint_;
};

// Even a futex that is only read must be writable, if it is anonymous and the call lacks FUTEX_PRIVATE_FLAG.
Footprint footprint_of_futex(const Call& call) {
  const int operation = call.integer(1) & FUTEX_CMD_MASK;
  const bool has_one_word = operation == FUTEX_WAIT || operation == FUTEX_WAKE || operation == FUTEX_WAIT_BITSET ||
                            operation == FUTEX_WAKE_BITSET;
  return Touched(call).bytes(0, sizeof(int)).bytes(4, has_one_word ? 0 : sizeof(int));
}

/// The requests of terminals, and the few like FIONREAD that any descriptor has.
bool is_plain_request(const Call& call) { return _IOC_TYPE(call.arguments[1]) == 'T'; }

/// Those of sockets and file systems may follow pointers, but unlike a device's they keep none.
bool is_passing_request(const Call& call) {
  constexpr unsigned of_sockets = 0x89;
  constexpr unsigned of_shared_extents = 0x94;
  const unsigned type = _IOC_TYPE(call.arguments[1]);
  return is_plain_request(call) || type == of_sockets || type == 'f' || type == of_shared_extents;
}

Footprint footprint_of_break(const Call& call) {
  const Address end = LockedSpace()->memory.heap_end();
  const Address wanted = call.address(0);
  return Touched(call).bytes(0, wanted != Address::null && wanted < end ? end - wanted : 0);
}

void before_open(Call& call) {
  const std::string_view path = call.system_paths[0].whole;
  if (path.empty()) return;
  const std::string_view own = own_proc_file(call.thread, path);
  // These list the mappings, and are not copied when they are opened.
  if (own == "smaps" || own == "numa_maps") return code_guards().give_up();
  if (!path.ends_with("/mem") || (flags_of_open(call) & O_ACCMODE) == O_RDONLY) return;
  if (own == "mem") return code_guards().give_up();
  std::string_view rest = path;
  if (take_prefix(rest, "/proc/")) end_guards_of_task(call.thread, static_cast<int>(take_number(rest)));
}

void before_remote_write(Call& call) {
  if (is_in_process(call.thread, call.integer(0)) || end_guards_of_task(call.thread, call.integer(0))) return;
  post_notice(header().miscounted,
              {call.process().identity.name,
               " wrote to the memory of a stopped process, which fails where that has generated code; "
               "set WHITTLE_DISABLE=guarded-code"});
}

/// Whether the kernel may write later without saying when, or would stand in the way of a guard's lifting.
bool rules_out_guards(const Call& call) {
  constexpr int deny_write_and_execute = 65;
  constexpr int droppable = 0x08;
  switch (call.number) {
    case SYS_io_setup:
    case SYS_io_uring_setup:
    case SYS_io_uring_enter:
    case SYS_io_uring_register:
    case SYS_userfaultfd:
      return true;
    case SYS_ioctl:
      return !is_passing_request(call);
    case SYS_prctl:
      return call.integer(0) == deny_write_and_execute;
    case SYS_mmap:
      // A mapping that grows gives its new pages the protection of its lowest.
      return (call.integer(3) & MAP_GROWSDOWN) != 0 || (call.integer(3) & MAP_TYPE) == droppable;
    case SYS_clone:
      // Such a child can be killed at any time, and the kernel then writes to its futexes.
      return (call.arguments[0] & (CLONE_VM | CLONE_THREAD | CLONE_VFORK)) == CLONE_VM;
    default:
      return false;
  }
}

}  // namespace

Footprint footprint_of(const Call& call) {
  const CallArguments& arguments = call.arguments;
  Touched touched(call);
  switch (call.number) {
      // clang-format off
    case SYS_write: case SYS_pwrite64: case SYS_writev: case SYS_pwritev: case SYS_pwritev2: case SYS_sendto:
    case SYS_sendmsg: case SYS_open: case SYS_openat: case SYS_openat2: case SYS_close: case SYS_lseek: case SYS_dup:
    case SYS_dup2: case SYS_dup3: case SYS_access: case SYS_faccessat: case SYS_faccessat2: case SYS_fsync:
    case SYS_fdatasync: case SYS_ftruncate: case SYS_fallocate: case SYS_fadvise64: case SYS_flock: case SYS_mkdir:
    case SYS_mkdirat: case SYS_rmdir: case SYS_unlink: case SYS_unlinkat: case SYS_rename: case SYS_renameat:
    case SYS_renameat2: case SYS_link: case SYS_symlink: case SYS_chmod: case SYS_fchmod: case SYS_fchown:
    case SYS_utimensat: case SYS_chdir: case SYS_fchdir: case SYS_umask: case SYS_socket: case SYS_connect:
    case SYS_bind: case SYS_listen: case SYS_shutdown: case SYS_setsockopt: case SYS_epoll_create1: case SYS_epoll_ctl:
    case SYS_eventfd2: case SYS_memfd_create: case SYS_getpid: case SYS_getppid: case SYS_gettid: case SYS_getuid:
    case SYS_geteuid: case SYS_getgid: case SYS_getegid: case SYS_getpriority: case SYS_setpriority: case SYS_kill:
    case SYS_tgkill: case SYS_pause: case SYS_rt_sigsuspend: case SYS_rt_sigreturn: case SYS_sched_yield:
    case SYS_sched_setaffinity: case SYS_membarrier: case SYS_set_robust_list: case SYS_set_tid_address: case SYS_rseq:
    case SYS_clone3:
      return touched;
    case SYS_time: case SYS_times: case SYS_sysinfo: case SYS_uname: case SYS_pipe: case SYS_pipe2:
      return touched.structures({0});
    case SYS_stat: case SYS_fstat: case SYS_lstat: case SYS_statfs: case SYS_fstatfs: case SYS_getrusage:
    case SYS_getrlimit: case SYS_clock_gettime: case SYS_clock_getres: case SYS_nanosleep: case SYS_sigaltstack:
    case SYS_rt_sigtimedwait:
      return touched.structures({1});
    case SYS_newfstatat: case SYS_rt_sigaction: case SYS_rt_sigprocmask: case SYS_fcntl: case SYS_setitimer:
    case SYS_sendfile:
      return touched.structures({2});
    case SYS_clock_nanosleep: case SYS_prlimit64: case SYS_socketpair: case SYS_timerfd_settime: case SYS_timer_settime:
      return touched.structures({3});
    case SYS_accept: case SYS_accept4: case SYS_getsockname: case SYS_getpeername:
      return touched.structures({1, 2});
    case SYS_getcwd: case SYS_getrandom: case SYS_munmap: case SYS_mprotect: case SYS_pkey_mprotect: case SYS_madvise:
    case SYS_msync:
      return touched.buffer(0);
    case SYS_read: case SYS_pread64: case SYS_readlink: case SYS_getdents64:
      return touched.buffer(1);
    case SYS_readv: case SYS_preadv: case SYS_preadv2:
      return touched.vectors(call.address(1), arguments[2]);
    case SYS_epoll_wait: case SYS_epoll_pwait: case SYS_epoll_pwait2:
      return touched.array(1, sizeof(epoll_event));
    case SYS_gettimeofday: case SYS_getcpu:
      return touched.structures({0, 1});
    // clang-format on
    case SYS_statx:
      return touched.structures({4});
    case SYS_wait4:
      return touched.structures({1, 3});
    case SYS_waitid:
      return touched.structures({2, 4});
    case SYS_readlinkat:
      return touched.buffer(2);
    case SYS_sched_getaffinity:
      return touched.bytes(2, arguments[1]);
    case SYS_poll:
      return touched.array(0, sizeof(pollfd));
    case SYS_ppoll:
      return touched.array(0, sizeof(pollfd)).structures({2});
    case SYS_select:
    case SYS_pselect6: {
      const uint64_t set_bytes = align_up(static_cast<uint32_t>(arguments[0]), 64) / CHAR_BIT;
      return touched.bytes(1, set_bytes).bytes(2, set_bytes).bytes(3, set_bytes).structures({4});
    }
    case SYS_recvfrom:
      return touched.buffer(1).structures({4, 5});
    case SYS_recvmsg:
      return touched.message(1);
    case SYS_getsockopt:
      // Other levels have options whose values hold pointers.
      if (call.integer(1) != SOL_SOCKET) break;
      return touched.structures({4}).bytes(3, read_program<uint32_t>(call.address(4)).value_or(0) * uint64_t{8});
    case SYS_futex:
      return footprint_of_futex(call);
    case SYS_ioctl:
      if (!is_plain_request(call)) break;
      return touched.bytes(2, std::max<uint64_t>(structure_bytes, _IOC_SIZE(arguments[1])));
    case SYS_prctl:
      if (call.integer(0) != PR_SET_NAME) break;
      return touched;
    case SYS_mmap:
      // A mapping of huge pages is longer than was asked for.
      if ((arguments[3] & MAP_FIXED) != 0 && (arguments[3] & MAP_HUGETLB) != 0) break;
      return (arguments[3] & MAP_FIXED) != 0 ? touched.buffer(0) : touched;
    case SYS_mremap:
      return touched.buffer(0).bytes(4, (arguments[3] & MREMAP_FIXED) != 0 ? arguments[2] : 0);
    case SYS_brk:
      return footprint_of_break(call);
    default:
      // That includes every new task. A forked child then has no guards, whatever `madvise` has asked for its memory.
      break;
  }
  return Footprint::everything();
}

void forestall_later_writes(Call& call) {
  if (rules_out_guards(call)) return code_guards().give_up();
  if (call.description.gives == ResultKind::new_fd) return before_open(call);
  if (call.number == SYS_process_vm_writev) return before_remote_write(call);
  if (call.number == SYS_ptrace) {
    const bool attaches = call[0] == PTRACE_ATTACH || call[0] == PTRACE_SEIZE;
    if (attaches || call[0] == PTRACE_TRACEME) end_guards_of_task(call.thread, attaches ? call.integer(1) : 0);
  }
  // A stopped process could not lift its guards for a writer.
  const bool stops = (call.number == SYS_kill && call.integer(1) == SIGSTOP) ||
                     (call.number == SYS_tgkill && call.integer(2) == SIGSTOP);
  if (stops) end_guards_of_task(call.thread, call.integer(0));
  if (call.number == SYS_exit) code_guards().await_end_of(call.process().identity.pid, call.thread.identity.tid);
}

bool may_lack_mappings(const Call& call, long result) {
  if (!code_guards().has_guards()) return false;
  switch (call.number) {
    case SYS_brk:
      return call.given[0] > as_word(result);
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
      return result == -ENOMEM;
    case SYS_madvise:
      return result == -ENOMEM || result == -EAGAIN;
    default:
      return false;
  }
}

}  // namespace whittle::engine
