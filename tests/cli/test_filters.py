"""Programs that put seccomp filters on themselves. tests/guests/behaviour/filters.c has the rules for each action."""

from guests import GuestScenario
from scenario import main

PRELUDE = """#include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/ptrace.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <unistd.h>
    static void filter(int call, unsigned verdict, int flags) {
      struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
                                   BPF_STMT(BPF_RET, verdict), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
      if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){4, code}) < 0) _exit(99);
    }
"""


class Filters(GuestScenario):
    def compile(self, body):
        return self.build(self.write("filtered.c", f"{PRELUDE}int main(int count, char** words) {{ {body} }}"))

    def test_random_filters_give_what_the_kernel_gives(self):
        program = self.build("tools/random_filters.c")
        native = self.execute(program, 400).stdout
        for ending in ("status 0", "status 31", f"status {22 << 8}"):
            self.assertIn(ending, native)
        self.assertEqual(self.count(program, 400).stdout, native)

    def test_man(self):
        page = self.write("page.1", ".TH PAGE 1\n.SH NAME\npage \\- a page to format\n")
        self.assertEqual(self.count("man", "-l", page).stdout, self.execute("man", "-l", page).stdout)
        self.assertTrue(self.report()["complete"])
        self.assertIn("seccomp", [call["name"] for call in self.report("syscall")["rows"]])

    def test_a_clock_that_the_vdso_reads_is_not_filtered(self):
        program = self.compile("""filter(SYS_clock_gettime, SECCOMP_RET_ERRNO | 1, 0);
            int clock_gettime(int, void*);
            long now[2];
            return clock_gettime(5, now) != 0 || clock_gettime(2, now) != -1;""")
        self.execute(program)
        self.count(program)

    def test_a_child_that_runs_natively_keeps_its_filter(self):
        program = self.compile("""if (count > 1) return syscall(SYS_getuid) == -1 ? 0 : 1;
            int status = 0;
            if (fork() == 0) {
              ptrace(PTRACE_TRACEME, 0, 0, 0);
              filter(SYS_getuid, SECCOMP_RET_ERRNO | 1, 0);
              filter(SYS_execveat, SECCOMP_RET_KILL_PROCESS, 0);
              execl("absent", "absent", NULL);
              execl(words[0], words[0], "again", NULL);
            }
            for (pid_t child; (child = wait(&status)) > 0 && WIFSTOPPED(status);) ptrace(PTRACE_CONT, child, 0, 0);
            return status != 0;""")
        self.execute(program)
        self.count(program)
        self.assertIn("ran natively", self.report()["warnings"][0])

    def test_a_listener_is_refused_only_once_a_call_is_meant_for_it(self):
        program = self.compile("""filter(SYS_getuid, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);
            if (count > 1) syscall(SYS_getuid);""")
        self.count(program)
        self.assertIn("hands `getuid` to another process", self.count(program, "call", status=125).stderr)


if __name__ == "__main__":
    main()
