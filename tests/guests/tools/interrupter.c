// interrupter COMMAND...: runs interrupted.S under whittle, and in each round sends it a signal one machine instruction
// further on. So one lands at every position of the translated code, and of the runtime's ways in and out.
// Prints the numbers of rounds and of signals.
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t guest;
static int input[2];
static int output[2];
static int rounds;
enum { most_positions = 5000 };
static unsigned long positions[most_positions];
static int position_count;

static void require(bool condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "interrupter: could not %s\n", what);
  exit(1);
}

static bool is_reading(void) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/syscall", guest);
  FILE* file = fopen(path, "r");
  require(file != NULL, "find the guest");
  const bool reading = fgetc(file) == '0';
  fclose(file);
  return reading;
}

static void start_round(void) {
  require(write(input[1], "", 1) == 1, "start a round");
  ++rounds;
}

static void await_read(void) {
  for (int unread = 1; unread != 0 || !is_reading(); usleep(50)) ioctl(input[0], FIONREAD, &unread);
}

/// The kernel takes the trap flag for the guest's own after a `pushf` or `popf`.
static struct user_regs_struct step_unseen(void) {
  enum { trap_flag = 0x100, pushf = 0x9c };
  struct user_regs_struct registers;
  ptrace(PTRACE_GETREGS, guest, 0, &registers);
  const bool pushes_flags = (ptrace(PTRACE_PEEKTEXT, guest, registers.rip, 0) & 0xff) == pushf;
  ptrace(PTRACE_SINGLESTEP, guest, 0, 0);
  waitpid(guest, NULL, __WALL);
  ptrace(PTRACE_GETREGS, guest, 0, &registers);
  if (pushes_flags)
    ptrace(PTRACE_POKEDATA, guest, registers.rsp, ptrace(PTRACE_PEEKDATA, guest, registers.rsp, 0) & ~trap_flag);
  if ((registers.eflags & trap_flag) != 0) {
    registers.eflags &= ~trap_flag;
    ptrace(PTRACE_SETREGS, guest, 0, &registers);
  }
  return registers;
}

static void start_traced_round(void) {
  await_read();
  require(ptrace(PTRACE_SEIZE, guest, 0, PTRACE_O_TRACESYSGOOD) == 0 && ptrace(PTRACE_INTERRUPT, guest, 0, 0) == 0,
          "trace the guest");
  waitpid(guest, NULL, __WALL);
  start_round();
}

/// Steps through one round, from `read` to `read`.
static void record_positions(void) {
  start_traced_round();
  for (position_count = 0; position_count < most_positions;) {
    const struct user_regs_struct registers = step_unseen();
    positions[position_count++] = registers.rip;
    if ((ptrace(PTRACE_PEEKTEXT, guest, registers.rip, 0) & 0xffff) == 0x050f && registers.rax == SYS_read) break;
  }
  ptrace(PTRACE_DETACH, guest, 0, 0);
}

/// False if the round no longer comes this way: a signal may have led to new translations.
static bool interrupt_at(unsigned long position) {
  enum { int3 = 0xcc };
  start_traced_round();
  step_unseen();
  const long code = ptrace(PTRACE_PEEKTEXT, guest, position, 0);
  ptrace(PTRACE_POKETEXT, guest, position, (code & ~0xffL) | int3);
  int status = 0;
  ptrace(PTRACE_SYSCALL, guest, 0, 0);
  waitpid(guest, &status, __WALL);
  ptrace(PTRACE_POKETEXT, guest, position, code);
  const bool reached = WSTOPSIG(status) == SIGTRAP;
  if (reached) ptrace(PTRACE_POKEUSER, guest, offsetof(struct user_regs_struct, rip), position);
  ptrace(PTRACE_DETACH, guest, 0, reached ? (long)SIGUSR1 : 0);
  char handled = 0;
  require(!reached || read(output[0], &handled, 1) == 1, "see the handler run");
  return reached;
}

int main(int count, char** words) {
  require(count > 1 && pipe(input) == 0 && pipe(output) == 0, "start");
  const pid_t child = fork();
  if (child == 0) {
    dup2(input[0], 0);
    dup2(output[1], 1);
    close(input[1]);
    execv(words[1], words + 1);
    _exit(127);
  }
  close(output[1]);
  require(read(output[0], &guest, sizeof guest) == sizeof guest, "learn the guest's ID");
  start_round();
  record_positions();
  int signals = 0;
  while (signals < position_count) {
    require(rounds < 3 * most_positions, "reach every position");
    if (interrupt_at(positions[signals])) {
      ++signals;
    } else {
      record_positions();
    }
  }
  close(input[1]);
  int status = 0;
  waitpid(child, &status, 0);
  printf("%d %d\n", rounds, signals);
  return status != 0;
}
