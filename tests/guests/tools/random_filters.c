// Installs random seccomp filters, each in a child, and prints what they make of random calls: random_filters COUNT
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { head = 5, body = 12, tail = 5, first_argument = offsetof(struct seccomp_data, args) };

static unsigned below(unsigned limit) { return (unsigned)mrand48() % limit; }
static unsigned any_number(void) { return below(2) ? below(34) : (unsigned)mrand48(); }

/// A few of these are not valid.
static struct sock_filter any_step(unsigned steps_left) {
  static const unsigned operations[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_OR, BPF_AND,
                                        BPF_XOR, BPF_LSH, BPF_RSH, BPF_NEG, BPF_MOD};
  const unsigned source = below(2) ? BPF_X : BPF_K;
  const unsigned target = below(2) ? BPF_LDX : BPF_LD;
  const unsigned operation = operations[below(40) == 0 ? 10 : below(10)];
  const int is_shift = operation == BPF_LSH || operation == BPF_RSH;
  const struct sock_filter choices[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, first_argument + (4 * below(12))),
      BPF_STMT(target | BPF_IMM, any_number()),
      BPF_STMT(target | BPF_W | BPF_LEN, 0),
      BPF_STMT(target | BPF_MEM, 3),
      BPF_STMT(below(2) ? BPF_STX : BPF_ST, 3),
      BPF_STMT(BPF_MISC | (below(2) ? BPF_TXA : BPF_TAX), 0),
      BPF_JUMP(BPF_JMP | BPF_JA, below(steps_left + 1), 0, 0),
      BPF_JUMP(BPF_JMP | ((1 + below(4)) << 4) | source, any_number(), below(steps_left + 1), below(2)),
      BPF_STMT(BPF_ALU | operation | (operation == BPF_NEG ? 0 : source), is_shift ? below(33) : any_number())};
  const unsigned choice = below(13);
  return choices[choice < 8 ? choice : 8];
}

static void try_a_filter(void) {
  struct sock_filter code[head + body + tail] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getuid, 1, 0),
                                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                                 BPF_STMT(BPF_ST, 3),
                                                 BPF_STMT(BPF_LDX | BPF_IMM, 5 * below(2)),
                                                 [head + body] = BPF_STMT(BPF_ALU | BPF_MUL | BPF_K, 0x9e3779b1),
                                                 BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 20),
                                                 BPF_STMT(BPF_ALU | BPF_OR | BPF_K, SECCOMP_RET_ERRNO),
                                                 BPF_STMT(BPF_MISC | BPF_TAX, 0),
                                                 BPF_STMT(BPF_RET | BPF_A, 0)};
  for (int step = 0; step < body; ++step) code[head + step] = any_step(body - 1 - step);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){head + body + tail, code}) != 0) _exit(errno);
  for (int call = 0; call < 8; ++call) {
    long words[6];
    for (int each = 0; each < 6; ++each) words[each] = (long)((unsigned long)any_number() << 32 | any_number());
    errno = 0;
    syscall(SYS_getuid, words[0], words[1], words[2], words[3], words[4], words[5]);
    dprintf(1, "%d ", errno);
  }
  _exit(0);
}

int main(int count, char** arguments) {
  if (count != 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return 2;
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  for (long seed = strtol(arguments[1], NULL, 10); seed > 0; --seed) {
    srand48(seed);
    if (fork() == 0) try_a_filter();
    int status = 0;
    wait(&status);
    dprintf(1, "status %d\n", status & ~WCOREFLAG);
  }
}
