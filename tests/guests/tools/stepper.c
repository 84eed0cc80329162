// The truth: single-steps a program, and prints "ADDRESS Ir Rep WAY" on standard error for each instruction that it
// ran. WAY is taken or not_taken for a conditional branch, and else a dash.
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_repeated(unsigned long code) {
  bool repeats = false;
  for (;; code >>= 8) {
    const unsigned byte = code & 0xff;
    if (byte == 0xf2 || byte == 0xf3) {
      repeats = true;
    } else if (byte != 0x66 && (byte & 0xf0) != 0x40) {
      return repeats && byte >= 0xa4 && byte <= 0xaf && byte != 0xa8 && byte != 0xa9;
    }
  }
}

static bool is_breakpoint(unsigned long code) { return (code & 0xff) == 0xcc || (code & 0xffff) == 0x03cd; }

/// Where a branch to the next instruction goes, single steps cannot show.
static const char* way_of(unsigned long code, unsigned long moved) {
  unsigned length = 0;
  for (; (code & 0xff) == 0x2e || (code & 0xff) == 0x3e || (code & 0xff) == 0x67 || (code & 0xff) == 0xf2; code >>= 8)
    ++length;
  const bool is_long = (code & 0xf0ff) == 0x800f;
  if (!is_long && (code & 0xf0) != 0x70 && (code & 0xfc) != 0xe0) return "-";
  if ((is_long ? code >> 16 & 0xffffffff : code >> 8 & 0xff) == 0) return "either";
  return moved == length + (is_long ? 6 : 2) ? "not_taken" : "taken";
}

int main(int count, char** words) {
  if (count < 2) return 2;
  const pid_t child = fork();
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    execv(words[1], words + 1);
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
  for (long signal = 0;;) {
    struct user_regs_struct before;
    struct user_regs_struct after;
    ptrace(PTRACE_GETREGS, child, 0, &before);
    const unsigned long code = ptrace(PTRACE_PEEKTEXT, child, before.rip, 0);
    ptrace(PTRACE_SINGLESTEP, child, 0, signal);
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status)) return 128 + WTERMSIG(status);
    if (WIFEXITED(status)) {
      fprintf(stderr, "%llx 1 0 -\n", before.rip);
      return WEXITSTATUS(status);
    }
    // A step that delivers a signal stops at the handler's first instruction, and one that faults has run nothing.
    const bool ran = signal == 0 && WSTOPSIG(status) == SIGTRAP;
    signal = WSTOPSIG(status) != SIGTRAP || (ran && is_breakpoint(code)) ? WSTOPSIG(status) : 0;
    ptrace(PTRACE_GETREGS, child, 0, &after);
    const bool repeated = is_repeated(code);
    if (ran)
      fprintf(stderr, "%llx %d %llu %s\n", before.rip, !repeated || after.rip != before.rip,
              repeated ? before.rcx - after.rcx : 0, way_of(code, after.rip - before.rip));
  }
}
