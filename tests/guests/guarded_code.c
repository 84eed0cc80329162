// Changes generated code in every way, each time after it has run often enough to be guarded.
//
//   guarded_code watched|unwatched CASE...
//
// Each case has a process of its own. If `watched`, the parent makes sure that the engine has protected the page.

#define _GNU_SOURCE
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "behaviour/guest.h"

typedef unsigned char byte;
enum { page = 4096, all = PROT_READ | PROT_WRITE | PROT_EXEC, private = MAP_PRIVATE | MAP_ANONYMOUS, rounds = 40000 };

// ---- The parent ----

enum Wish { is_protected, write_by_call, write_when_stopped, write_by_file, write_by_tracing };
struct Request {
  enum Wish wish;
  byte* place;
};
static int is_watched, to_parent[2], to_child[2];

static int shows_as(pid_t process, const byte* place, const char* wanted) {
  char line[512], protection[8];
  sprintf(line, "/proc/%d/maps", process);
  FILE* maps = fopen(line, "r");
  int found = 0;
  for (byte *begin, *end; fgets(line, sizeof line, maps);) {
    sscanf(line, "%p-%p %s", &begin, &end, protection);
    if (begin <= place && place < end) found = strcmp(protection, wanted) == 0;
  }
  fclose(maps);
  return found;
}

static int grant(pid_t child, struct Request request) {
  int two = 2;
  if (request.wish == is_protected) return shows_as(child, request.place, "r-xp");
  if (request.wish == write_by_call) {
    return process_vm_writev(child, &(struct iovec){&two, 4}, 1, &(struct iovec){request.place, 4}, 1, 0) == 4;
  }
  if (request.wish == write_when_stopped) {
    CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, NULL, WUNTRACED) == child);
    const int written = grant(child, (struct Request){write_by_call, request.place});
    return kill(child, SIGCONT) == 0 && written;
  }
  if (request.wish == write_by_file) {
    char path[64];
    sprintf(path, "/proc/%d/mem", child);
    return pwrite(open(path, O_RDWR), &two, 4, (long)request.place) == 4;
  }
  CHECK(ptrace(PTRACE_ATTACH, child, 0, 0) == 0 && WIFSTOPPED(status_of(child)));
  const long word = ptrace(PTRACE_PEEKTEXT, child, request.place, 0);
  return ptrace(PTRACE_POKETEXT, child, request.place, (word & ~0xffL) | two) == 0 &&
         ptrace(PTRACE_DETACH, child, 0, 0) == 0;
}

static int ask(enum Wish wish, byte* place) {
  int answer = 0;
  CHECK(write(to_parent[1], &(struct Request){wish, place}, sizeof(struct Request)) > 0);
  CHECK(read(to_child[0], &answer, sizeof answer) > 0);
  return answer;
}

// ---- Generated code ----

static byte* pages(int count) { return mmap(NULL, count * page, all, private, -1, 0); }

static void put(byte* code, int answer) {
  code[0] = 0xb8;  // mov eax, answer; ret
  memcpy(code + 1, &answer, 4);
  code[5] = 0xc3;
}

static int run(byte* code) { return ((int (*)(void))code)(); }
static void expect_guard(byte* code) { CHECK(!is_watched || ask(is_protected, code)); }

static void run_often(byte* code) {
  for (int round = 0; round < rounds; ++round) CHECK(run(code) == 1);
}

static byte* heat(byte* code) {
  put(code, 1);
  run_often(code);
  // A thread that is starting or ending holds guards back.
  for (int tries = 0; is_watched && tries < 1000 && !ask(is_protected, code); ++tries) run_often(code);
  expect_guard(code);
  return code;
}

/// Its answer is the aligned word at `code + 1`.
static byte* hot_code(void) { return heat(pages(1) + 3); }
static byte* page_of(byte* code) { return (byte*)((long)code & -page); }

static sigjmp_buf after_fault;
static siginfo_t fault;
static void leave_by_jump(int signal, siginfo_t* info, void* context) {
  (void)signal, (void)context;
  fault = *info;
  siglongjmp(after_fault, 1);
}
#define FAULTS(action) (on_signal(SIGSEGV, leave_by_jump, 0), sigsetjmp(after_fault, 1) ? 1 : ((action), 0))

/// Zeros are `add [rax], al`.
static void run_with_null_in_rax(byte* code) { ((int (*)(int, ...))code)(0); }
static int is_zeroed(byte* code) { return FAULTS(run_with_null_in_rax(code)) && fault.si_addr == NULL; }

static int pipe_with_two(void) {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], &(int){2}, 4) == 4);
  return ends[0];
}

// ---- Stores ----

static void stores(void) {
  byte* code = hot_code();
  on_signal(SIGSEGV, leave_by_jump, SA_RESETHAND);
  sigset_t every;
  sigfillset(&every);
  sigprocmask(SIG_BLOCK, &every, NULL);
  code[100] = 1;
  CHECK(run(code) == 1);
  for (int again = 0; again < 2; ++again) run_often(code);
  expect_guard(code);
  put(code, 2);
  CHECK(run(code) == 2);

  for (int half = 0; half < 2; ++half) {
    byte* across = heat(pages(2) + page - 2);
    expect_guard(across + 2);
    across[1 + half] = 2;
    CHECK(run(across) == (half == 0 ? 2 : 0x201));
  }
}

static void running_block(void) {
  // The new `setc` reads a flag that the old `test` would have overwritten.
  const byte stores_ahead[] = {0x31, 0xc0, 0xf9, 0x89, 0x37, 0x48, 0x85, 0xc0, 0xc3};  // xor; stc; mov [rdi], esi; test
  byte* code = memcpy(pages(1), stores_ahead, sizeof stores_ahead);
  int (*const store)(void*, unsigned) = (void*)code;
  for (int round = 0, elsewhere; round < rounds; ++round) CHECK(store(&elsewhere, 0) == 0);
  expect_guard(code);
  CHECK(store(code + 5, 0xc3c0920f) == 1);
}

static volatile long laps;
static void* loop_in(void* code) { return ((void* (*)(volatile long*))code)(&laps); }

static void other_thread(void) {
  const byte endless[] = {0x48, 0xff, 0x07, 0xeb, 0xfb, 0xc3};  // inc qword [rdi]; jmp back; ret
  byte* code = memcpy(pages(1), endless, sizeof endless);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, loop_in, code) == 0);
  // Until `clone` has returned here, nothing is guarded.
  for (const long before = laps; laps < before + 10 * rounds;) usleep(100);
  expect_guard(code);
  code[4] = 0;
  CHECK(pthread_join(thread, NULL) == 0);
  if (!is_watched) printf("%ld laps\n", laps);
}

static void* patch_and_run(void* code) {
  for (int answer = 0; answer < 40; ++answer) {
    put(code, answer);
    for (int round = 0; round < rounds / 4; ++round) CHECK(run(code) == answer);
  }
  return NULL;
}

static void racing_stores(void) {
  byte* code = pages(1);
  pthread_t threads[4];
  for (int each = 0; each < 4; ++each)
    CHECK(pthread_create(&threads[each], NULL, patch_and_run, code + 64 * each) == 0);
  for (int each = 0; each < 4; ++each) CHECK(pthread_join(threads[each], NULL) == 0);
}

// ---- The kernel's writes ----

static void reads(void) {
  byte* code = hot_code();
  CHECK(read(pipe_with_two(), code + 1, 4) == 4 && run(code) == 2);
  code = hot_code();
  CHECK(readv(pipe_with_two(), &(struct iovec){code + 1, 4}, 1) == 4 && run(code) == 2);
  code = hot_code();
  struct msghdr message = {.msg_iov = &(struct iovec){code + 1, 4}, .msg_iovlen = 1};
  CHECK(recvmsg(pipe_with_two(), &message, 0) == 4 && run(code) == 2);
  code = hot_code();
  CHECK(ioctl(pipe_with_two(), FIONREAD, code + 1) == 0 && run(code) == 4);
  code = hot_code();
  CHECK(sched_getparam(0, (void*)(code + 1)) == 0 && run(code) == 0);
  code = hot_code();
  int idle[2];
  CHECK(pipe(idle) == 0 && dup2(idle[0], 0) == 0);
  CHECK(select(1, (void*)(code + 1), NULL, NULL, &(struct timeval){0}) == 0 && code[1] == 0);
  // The buffer only ends in the guarded page.
  code = heat(pages(2) + page);
  CHECK(read(open("/dev/zero", O_RDONLY), code - 100, 200) == 200 && is_zeroed(code));
}

static int slow_pipe[2];
static void* read_into(void* place) { return (void*)read(slow_pipe[0], place, 4); }

static void waiting_read(void) {
  byte* code = pages(1);
  put(code, 1);
  pthread_t thread;
  CHECK(pipe(slow_pipe) == 0 && pthread_create(&thread, NULL, read_into, code + 1) == 0);
  usleep(20000);
  run_often(code);
  hot_code();
  void* size;
  CHECK(write(slow_pipe[1], &(int){2}, 4) == 4 && pthread_join(thread, &size) == 0);
  CHECK((long)size == 4 && run(code) == 2);
}

static void futexes(void) {
  byte* code = hot_code();
  CHECK(syscall(SYS_futex, code + 1, FUTEX_WAKE, 1) == 0);
  code = hot_code();
  const int set_to_two = FUTEX_OP(FUTEX_OP_SET, 2, FUTEX_OP_CMP_EQ, 0);
  CHECK(syscall(SYS_futex, &(int){0}, FUTEX_WAKE_OP_PRIVATE, 1, 1, code + 1, set_to_two) == 0 && run(code) == 2);
}

static volatile int handled;
static void note_signal(int signal, siginfo_t* info, void* context) {
  (void)signal, (void)info, (void)context;
  ++handled;
}

static void signal_frame(void) {
  byte* stack = pages(8);
  CHECK(sigaltstack(&(stack_t){stack, 0, 8 * page - 64}, NULL) == 0);
  on_signal(SIGUSR1, note_signal, SA_ONSTACK);
  byte* code = heat(stack + 8 * page - 16);
  raise(SIGUSR1);
  CHECK(handled == 1 && run(code) == 1);
}

static int end_when_told(void* ends) { return syscall(SYS_read, *(int*)ends, &(int){0}, 1) < 0; }

static void thread_ids(void) {
  const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
  byte* set = hot_code();
  byte* cleared = pages(1) + 3;
  CHECK(pipe(slow_pipe) == 0);
  const int id = clone(end_when_told, pages(16) + 16 * page, flags | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
                       slow_pipe, set + 1, NULL, cleared + 1);
  CHECK(id > 0 && run(set) == id);
  heat(cleared);
  CHECK(write(slow_pipe[1], "", 1) == 1);
  while (run(cleared) == 1) sched_yield();
  CHECK(run(cleared) == 0);

  // The child writes this one, whenever it first runs.
  set = hot_code();
  const int late_id =
      clone(end_when_told, pages(16) + 16 * page, flags | CLONE_CHILD_SETTID, slow_pipe, NULL, NULL, set + 1);
  while (run(set) == 1) continue;
  CHECK(run(set) == late_id);
}

static void own_memory(void) {
  byte* code = hot_code();
  CHECK(grant(getpid(), (struct Request){write_by_call, code + 1}) && run(code) == 2);
  code = hot_code();
  const int memory = open("/proc/self/mem", O_RDWR);
  run_often(code);
  CHECK(pwrite(memory, &(int){2}, 4, (long)code + 1) == 4 && run(code) == 2);
}

// The read is done long after the call that asked for it.
static void ring(void) {
  byte* code = hot_code();
  struct io_uring_params layout = {0};
  const int ring = syscall(SYS_io_uring_setup, 1, &layout);
  if (ring < 0) return;  // Containers forbid it.
  const int writable = PROT_READ | PROT_WRITE;
  byte* queues = mmap(NULL, page, writable, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  struct io_uring_sqe* request = mmap(NULL, page, writable, MAP_SHARED, ring, IORING_OFF_SQES);
  CHECK(pipe(slow_pipe) == 0);
  *request = (struct io_uring_sqe){.opcode = IORING_OP_READ, .fd = slow_pipe[0], .addr = (long)code + 1, .len = 4};
  *(volatile int*)(queues + layout.sq_off.tail) = 1;
  CHECK(syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0) == 1);
  for (int again = 0; again < 2; ++again) run_often(code);
  CHECK(write(slow_pipe[1], &(int){2}, 4) == 4);
  while (*(volatile int*)(queues + layout.cq_off.tail) == 0) sched_yield();
  CHECK(((struct io_uring_cqe*)(queues + layout.cq_off.cqes))->res == 4 && run(code) == 2);
}

static void written_by_parent(enum Wish how) {
  byte* code = hot_code();
  CHECK(ask(how, code + 1) && run(code) == 2);
}
static void remote_call(void) { written_by_parent(write_by_call); }
static void remote_stopped(void) { written_by_parent(write_when_stopped); }
static void remote_file(void) { written_by_parent(write_by_file); }
static void remote_tracer(void) { written_by_parent(write_by_tracing); }

/// Waits for someone outside the run.
static void outside(void) {
  byte* code = hot_code();
  const int place = open("place", O_WRONLY);
  CHECK(dprintf(place, "%d %ld", getpid(), (long)code + 1) > 0 && close(place) == 0);
  CHECK(open("done", O_RDONLY) >= 0);
}

// ---- Mappings ----

static void remapping(void) {
  byte* code = hot_code();
  CHECK(madvise(page_of(code), page, MADV_DONTNEED) == 0 && is_zeroed(code));
  code = hot_code();
  CHECK(mmap(page_of(code), 1, all, private | MAP_FIXED, -1, 0) != MAP_FAILED && is_zeroed(code));

  // The kernel moves only what is one mapping, and the guard is in the middle of this one.
  byte* three = pages(3);
  byte* replaced = pages(3);
  heat(replaced + page);
  heat(three + page);
  CHECK(mremap(three, 3 * page, 3 * page, MREMAP_MAYMOVE | MREMAP_FIXED, replaced) == replaced);
  put(replaced + page, 2);
  CHECK(run(replaced + page) == 2 && FAULTS(run(three + page)) && fault.si_code == SEGV_MAPERR);
}

static void protections(void) {
  byte* code = hot_code();
  CHECK(mprotect(page_of(code), page, PROT_READ | PROT_EXEC) == 0);
  for (int again = 0; again < 2; ++again) run_often(code);
  CHECK(FAULTS(*(volatile byte*)code = 0) && fault.si_code == SEGV_ACCERR && fault.si_addr == code);
  CHECK(read(pipe_with_two(), code + 1, 4) == -1 && errno == EFAULT);
  for (int again = 0; again < 8; ++again) run_often(code);
  CHECK(mprotect(page_of(code), page, all) == 0);
  put(code, 2);
  CHECK(run(code) == 2);
}

static void keys(void) {
  const int key = pkey_alloc(0, 0);
  if (key < 0) return;  // The processor has none.
  byte* code = pages(1);
  CHECK(pkey_mprotect(code, page, all, key) == 0);
  heat(code);
  put(code, 2);
  CHECK(run(code) == 2);
  put(code, 1);
  for (int again = 0; again < 2; ++again) run_often(code);
  expect_guard(code);
  pkey_set(key, PKEY_DISABLE_WRITE);
  CHECK(FAULTS(*(volatile byte*)code = 0) && fault.si_code == SEGV_PKUERR);
  pkey_set(key, 0);
  put(code, 3);
  CHECK(run(code) == 3);
}

static void children(void) {
  byte* code = hot_code();
  byte* wiped = pages(1);
  CHECK(madvise(wiped, page, MADV_WIPEONFORK) == 0);
  heat(wiped);
  pid_t child = fork();
  if (child == 0) put(code, 2), _exit(run(code) != 2 || !is_zeroed(wiped));
  CHECK(status_of(child) == 0 && run(code) == 1 && run(wiped) == 1);
  code = hot_code();
  child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) code[1] = 2, _exit(0);
  CHECK(status_of(child) == 0 && run(code) == 2);
}

static void own_maps(void) {
  byte* code = heat(pages(3) + page);
  CHECK(shows_as(getpid(), code, "rwxp"));
  for (int again = 0; again < 2; ++again) run_often(code);
  expect_guard(code);
}

/// Splits a mapping until the kernel refuses. Returns how often that worked, once it is whole again.
static long split_to_limit(byte* room) {
  long splits = 0;
  while (mprotect(room + (2 * splits + 1) * page, page, PROT_READ) == 0) ++splits;
  // One by one, since the engine needs mappings of its own for a call that covers many.
  for (long each = 0; each < splits; ++each) CHECK(mprotect(room + (2 * each + 1) * page, page, PROT_NONE) == 0);
  return splits;
}

static void mapping_limit(void) {
  long limit = 0;
  CHECK(fscanf(fopen("/proc/sys/vm/max_map_count", "r"), "%ld", &limit) == 1);
  if (limit > 100000) return;  // It would take too long.
  byte* room = mmap(NULL, (limit + 2) * page, PROT_NONE, private | MAP_NORESERVE, -1, 0);
  byte* code = pages(100);
  for (int each = 0; each < 50; ++each) put(code + 2 * each * page, 1), run(code + 2 * each * page);
  const long without_guards = split_to_limit(room);
  for (int each = 0; each < 50; ++each) run_often(code + 2 * each * page);
  expect_guard(code + 2 * page);
  // The engine itself may have taken a few since.
  CHECK(split_to_limit(room) > without_guards - 5);
}

// ---- Links ----

static void aim(byte* branch, const byte* target) { memcpy(branch + 1, &(int){target - (branch + 5)}, 4); }

static void links(void) {
  byte* caller = pages(1);
  byte* callee = pages(1);
  caller[0] = 0xe8, caller[5] = 0xe9;  // call callee; jmp callee
  aim(caller, callee), aim(caller + 5, callee);
  put(callee, 1);
  run_often(caller);
  expect_guard(caller), expect_guard(callee);
  put(callee, 2);
  CHECK(run(caller) == 2 && run(caller) == 2);
  CHECK(mprotect(callee, page, PROT_READ) == 0 && FAULTS(run(caller)) && fault.si_addr == callee);
  CHECK(FAULTS(run(caller + 5)) && fault.si_addr == callee);
}

/// Steps that each add to eax and jump to a later one. They are changed at random, and followed here too.
static void random_chain(void) {
  enum { steps = 60, spacing = 331, add = 0x05, jump = 0xe9 };
  byte* const code = pages(5);
  unsigned amounts[steps] = {0};
  int next[steps];
  for (int step = 0; step < steps; ++step) {
    code[step * spacing] = add, code[step * spacing + 5] = jump;
    aim(code + step * spacing + 5, code + (next[step] = step + 1) * spacing);
  }
  code[steps * spacing] = 0xc3;
  CHECK(pipe(slow_pipe) == 0);
  srand(1);
  for (int change = 0; change < 300; ++change) {
    const int step = rand() % steps;
    byte* const place = code + step * spacing;
    const int way = rand() % 3;
    if (way != 0) amounts[step] = rand();
    if (way == 0) {
      next[step] = step + 1 + rand() % (steps - step < 3 ? steps - step : 3);
      aim(place + 5, code + next[step] * spacing);
    } else if (way == 1) {
      memcpy(place + 1, &amounts[step], 4);
    } else {
      CHECK(write(slow_pipe[1], &amounts[step], 4) == 4 && read(slow_pipe[0], place + 1, 4) == 4);
    }
    unsigned sum = 0;
    for (int each = 0; each < steps; each = next[each]) sum += amounts[each];
    for (int left = rand() % 4000; left >= 0; --left) CHECK(((unsigned (*)(int, ...))code)(0) == sum);
  }
}

static void random_chain_with_signals(void) {
  on_signal(SIGALRM, note_signal, SA_RESTART);
  tick_every(500);
  random_chain();
  tick_every(0);
}

#define CASE(name) {#name, name}
static const struct {
  const char* name;
  void (*run)(void);
} cases[] = {CASE(stores),
             CASE(running_block),
             CASE(other_thread),
             CASE(racing_stores),
             CASE(reads),
             CASE(waiting_read),
             CASE(futexes),
             CASE(signal_frame),
             CASE(thread_ids),
             CASE(own_memory),
             CASE(ring),
             CASE(remote_call),
             CASE(remote_stopped),
             CASE(remote_file),
             CASE(remote_tracer),
             CASE(outside),
             CASE(remapping),
             CASE(protections),
             CASE(keys),
             CASE(children),
             CASE(own_maps),
             CASE(mapping_limit),
             CASE(links),
             CASE(random_chain),
             CASE(random_chain_with_signals)};

int main(int count, char** words) {
  is_watched = strcmp(words[1], "watched") == 0;
  for (int word = 2; word < count; ++word) {
    size_t number = 0;
    while (strcmp(cases[number].name, words[word]) != 0) CHECK(++number < sizeof cases / sizeof *cases);
    CHECK(pipe(to_parent) == 0 && pipe(to_child) == 0);
    const pid_t child = fork();
    if (child == 0) cases[number].run(), exit(0);
    close(to_parent[1]);
    for (struct Request request; read(to_parent[0], &request, sizeof request) > 0;) {
      CHECK(write(to_child[1], &(int){grant(child, request)}, sizeof(int)) > 0);
    }
    const int status = status_of(child);
    if (status != 0) return fprintf(stderr, "%s ended with %#x\n", words[word], status), 1;
  }
}
