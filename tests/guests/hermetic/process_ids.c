// Passes process IDs to the kernel and takes them back, and says of each way whether they agreed.

#define _GNU_SOURCE
#include <fcntl.h>
#include <glob.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void check(const char* name, int holds) { printf("%s %s\n", name, holds ? "agrees" : "DIFFERS"); }

static pid_t start_sleeper(void) {
  const pid_t child = fork();
  if (child == 0) _exit(pause());
  return child;
}

static void check_children(void) {
  sigset_t ended;
  sigemptyset(&ended);
  sigaddset(&ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &ended, NULL);
  siginfo_t info;
  pid_t child = start_sleeper();
  check("kill", kill(child, SIGTERM) == 0 && waitpid(child, NULL, 0) == child);
  check("sigwaitinfo", sigwaitinfo(&ended, &info) == SIGCHLD && info.si_pid == child);

  child = start_sleeper();
  check("group", setpgid(child, child) == 0 && getpgid(child) == child && kill(-child, SIGTERM) == 0);
  check("waitid", waitid(P_PGID, child, &info, WEXITED) == 0 && info.si_pid == child);
  struct signalfd_siginfo queued;
  check("signalfd", read(signalfd(-1, &ended, 0), &queued, sizeof queued) > 0 && (pid_t)queued.ssi_pid == child);
}

static void check_lock_owner(void) {
  const int file = fileno(tmpfile());
  struct flock lock = {.l_type = F_WRLCK};
  fcntl(file, F_SETLK, &lock);
  if (fork() == 0) _exit(fcntl(file, F_GETLK, &lock) != 0 || lock.l_pid != getppid());
  int status = 1;
  wait(&status);
  check("F_GETLK", status == 0);
}

static void check_own_id(void) {
  char link[32] = {0};
  check("/proc/self", readlink("/proc/self", link, sizeof link - 1) > 0 && atoi(link) == getpid());
  snprintf(link, sizeof link, "/proc/%d/task/%d", getpid(), gettid());
  check("/proc/PID", access(link, F_OK) == 0 && chdir(link) == 0);
  glob_t tasks;
  glob("/proc/self/task/*", 0, NULL, &tasks);
  check("/proc/self/task", atoi(strrchr(tasks.gl_pathv[0], '/') + 1) == gettid());

  int pair[2];
  struct ucred peer;
  socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
  getsockopt(pair[0], SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
  check("SO_PEERCRED", peer.pid == getpid());

  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, getpid()};
  struct __user_cap_data_struct capabilities[2];
  check("capget", syscall(SYS_capget, &header, capabilities) == 0 && header.pid == getpid());
}

int main(void) {
  check_children();
  check_lock_owner();
  check_own_id();
  return 0;
}
