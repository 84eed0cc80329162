// Paths that lead into /proc, through it, or only seem to.
#define _GNU_SOURCE
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "cases.h"

static int open_restricted(int folder, const char* path, unsigned restrictions) {
  const int file =
      (int)syscall(SYS_openat2, folder, path, &(struct open_how){.resolve = restrictions}, sizeof(struct open_how));
  NEED(file >= 0 || errno != ENOSYS);
  return file;
}

static void restrictions_on_the_executables_link(void) {
  FAILS(open_restricted(AT_FDCWD, "/proc/self/exe", RESOLVE_NO_MAGICLINKS), ELOOP);
  FAILS(open_restricted(open("/proc/self", O_PATH), "exe", RESOLVE_NO_SYMLINKS), ELOOP);
}

static void another_root(void) {
  mkdir("proc", 0700);
  mkdir("proc/self", 0700);
  write_file("proc/self/maps", "not the kernel's");
  write_file("proc/cpuinfo", "nor is this");
  CHECK(strcmp(rest_of(open_restricted(AT_FDCWD, "/proc/self/maps", RESOLVE_IN_ROOT)), "not the kernel's") == 0);
  CHECK(strcmp(rest_of(open_restricted(AT_FDCWD, "/proc/cpuinfo", RESOLVE_IN_ROOT)), "nor is this") == 0);
  FAILS(open_restricted(AT_FDCWD, "/proc/cpuinfo", RESOLVE_BENEATH), EXDEV);
}

static void a_descriptor_of_the_executables_link(void) {
  char by_path[page] = "";
  char by_descriptor[page] = "";
  CHECK(readlink("/proc/self/exe", by_path, page - 1) > 0);
  CHECK(readlinkat(open("/proc/self/exe", O_PATH | O_NOFOLLOW), "", by_descriptor, page - 1) > 0);
  CHECK(strcmp(by_path, by_descriptor) == 0);
}

static void a_hard_link_to_the_executable(void) {
  struct stat executable;
  struct stat linked;
  CHECK(stat("/proc/self/exe", &executable) == 0);
  CHECK(linkat(AT_FDCWD, "/proc/self/exe", AT_FDCWD, "link", AT_SYMLINK_FOLLOW) == 0);
  CHECK(stat("link", &linked) == 0 && unlink("link") == 0 && linked.st_ino == executable.st_ino);
}

static void out_of_proc_again(void) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/cwd/status", getpid());
  write_file("status", "old");
  CHECK(write(open(path, O_RDWR), "new", 3) == 3 && strcmp(rest_of(open("status", O_RDONLY)), "new") == 0);
  snprintf(path, sizeof path, "/proc/%d/cwd/%d", getpid(), getpid());
  write_file(path, "named like the process");
  CHECK(unlink(strrchr(path, '/') + 1) == 0);
}

static void in_addresses_of_sockets(void) {
  struct sockaddr_un address = {AF_UNIX};
  const struct sockaddr* const generic = (struct sockaddr*)&address;
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/%d/cwd/socket", getpid());
  const int receiver = socket(AF_UNIX, SOCK_DGRAM, 0);
  const int sender = socket(AF_UNIX, SOCK_DGRAM, 0);
  CHECK(bind(receiver, generic, sizeof address) == 0);
  CHECK(sendto(sender, "", 0, 0, generic, SUN_LEN(&address)) == 0);
  CHECK(sendmsg(sender, &(struct msghdr){.msg_name = &address, .msg_namelen = sizeof address}, 0) == 0);
  CHECK(connect(sender, generic, sizeof address) == 0 && unlink("socket") == 0);
}

static void reading_from_the_start_again(void) {
  const int maps = open("/proc/self/maps", O_RDONLY);
  char* const place = (char*)0x123400000000;
  CHECK(strstr(rest_of(maps), "123400000000-") == NULL);
  CHECK(mmap(place, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == place);
  CHECK(lseek(maps, 0, SEEK_SET) == 0 && strstr(rest_of(maps), "123400000000-") != NULL);
  CHECK(munmap(place, page) == 0 && lseek(maps, 0, SEEK_SET) == 0 && strstr(rest_of(maps), "123400000000-") == NULL);

  char line[100] = "";
  const int status = open("/proc/self/stat", O_RDONLY);
  write_file("/proc/self/comm", "renamed");
  CHECK(pread(status, line, sizeof line - 1, 0) > 0 && atoi(line) == getpid() && strstr(line, "(renamed)") != NULL);
}

static void flags_for_the_machines_files(void) {
  NEED(access("/sys/devices/system/cpu/online", R_OK) == 0);
  FAILS(open("/sys/devices/system/cpu/online", O_RDWR), EACCES);
  FAILS(open("/proc/cpuinfo", O_DIRECTORY), ENOTDIR);
}

MAIN(CASE(restrictions_on_the_executables_link), CASE(another_root), CASE(a_descriptor_of_the_executables_link),
     CASE(a_hard_link_to_the_executable), CASE(out_of_proc_again), CASE(in_addresses_of_sockets),
     CASE(reading_from_the_start_again), CASE(flags_for_the_machines_files))
