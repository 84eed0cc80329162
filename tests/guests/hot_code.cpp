// hot_code CASE...: each case makes some code hot, and then does what a translation of it could get wrong.
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

extern "C" {
/// Calls `patchable`, and returns where in the code cache it did so. The x87 unit remembers that, unless the
/// kernel has just switched tasks: then this gives null.
const char* translation_of_call();
/// Gives 1. It has a page to itself.
int patchable();
/// Sets the carry, and then loads with no further need of it.
int load_with_carry(const int* place);
extern int (*const constant_pointer)();
int through_constant();

[[gnu::noipa]] int two() { return 2; }
[[gnu::noipa]] int in_region(int number) { return number + patchable(); }
}

asm(R"(
  .intel_syntax noprefix
  .text
  .type translation_of_call, @function
translation_of_call:
  fldz
  fstp st(0)
  fnstenv [rsp - 64]
  fldenv [rsp - 64]
  call patchable
  mov eax, [rsp - 64 + 12]
  ret
  .type load_with_carry, @function
load_with_carry:
  stc
  mov eax, [rdi]
  mov edx, [rdi]
  xor edx, edx
  ret
  .type through_constant, @function
through_constant:
  jmp [rip + constant_pointer]
  .balign 4096
  .type patchable, @function
patchable:
  mov eax, 1
  ret
  .balign 4096
  .section .data.rel.ro
constant_pointer:
  .quad patchable
  .text
  .att_syntax
)");

namespace {

constexpr long enough = 20'000'000;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "hot_code: %s\n", what);
  std::exit(1);
}

void protect(const void* place, int protection) {
  require(mprotect(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(place) & ~4095UL), 4096, protection) == 0,
          "mprotect");
}

[[gnu::noipa]] long sum_of(int (*function)(), long times) {
  long sum = 0;
  while (times-- > 0) sum += function();
  return sum;
}

/// An inlined call pushes its return address, and then clears the word below.
bool is_call_inlined() {
  constexpr std::string_view clearing("\x48\xc7\x44\x24\xf8\0\0\0\0", 9);
  const char* const translation = translation_of_call();
  if (translation == nullptr) return false;
  const std::string_view code(translation, 64);
  const size_t place = code.find(clearing);
  return place != std::string_view::npos && place >= 5 && code[place - 5] == '\x68';
}

/// Runs until the engine is about to look for hot code, which it does not in a short run.
void waits() {
  long rounds = 185'000'000;
  asm volatile("1: sub $1, %0; jnz 1b" : "+r"(rounds));
}

void inlines() {
  long inlined = 0;
  for (long round = 0; round < enough; ++round) inlined += is_call_inlined();
  std::puts(inlined > enough / 4 ? "inlined" : "called");
}

void patches() {
  require(sum_of(patchable, enough) == enough, "before the patch");
  auto* const code = reinterpret_cast<volatile uint8_t*>(patchable);
  for (const uint8_t result : {3, 1}) {
    protect(reinterpret_cast<void*>(patchable), PROT_READ | PROT_WRITE | PROT_EXEC);
    code[1] = result;
    protect(reinterpret_cast<void*>(patchable), PROT_READ | PROT_EXEC);
    require(sum_of(patchable, 1000) == result * 1000, "after the patch");
  }
}

void rebinds() {
  require(sum_of(through_constant, enough) == enough, "before the new binding");
  protect(static_cast<const void*>(&constant_pointer), PROT_READ | PROT_WRITE);
  *const_cast<int (*volatile*)()>(&constant_pointer) = two;
  require(sum_of(through_constant, 1000) == 2000, "after the new binding");
}

// The other thread never leaves its loop, and finds another library's function at the same address.
void reloads() {
  std::atomic<int (*)()> wanted = two;
  std::atomic<long> calls = 0;
  std::atomic<int> result = 0;
  std::thread caller([&] {
    for (int (*function)(); (function = wanted.load()) != nullptr;) {
      result.store(function(), std::memory_order_release);
      calls.store(calls.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    }
  });
  const auto result_of = [&](int (*function)(), long times) {
    wanted = function;
    for (const long end = calls + times; calls < end;) usleep(200);
    return result.load();
  };
  void* first_place = nullptr;
  for (const int number : {5, 6}) {
    void* const library = dlopen(("./lib" + std::to_string(number) + ".so").c_str(), RTLD_NOW);
    void* const function = dlsym(library, "number");
    require(first_place == nullptr || function == first_place, "the second library lies elsewhere");
    require(result_of(reinterpret_cast<int (*)()>(function), first_place == nullptr ? enough : 3) == number,
            "old code ran");
    first_place = function;
    result_of(two, 3);
    dlclose(library);
  }
  wanted = nullptr;
  caller.join();
}

sigjmp_buf escape;

[[gnu::noipa]] void load_all(const int* usual, const int* last) {
  for (long round = enough; round >= 0; --round) load_with_carry(round == 0 ? last : usual);
}

// The handler comes only after the code is hot.
void faults() {
  const int word = 0;
  load_all(&word, &word);
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t*, void* context) {
    const greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    require(registers[REG_RIP] == reinterpret_cast<greg_t>(load_with_carry) + 1, "the place of the fault");
    require((registers[REG_EFL] & 1) != 0, "the carry at the fault");
    siglongjmp(escape, 1);
  };
  sigaction(SIGSEGV, &action, nullptr);
  if (sigsetjmp(escape, 1) != 0) return;
  load_all(&word, nullptr);
  require(false, "no fault");
}

[[gnu::noipa]] int seldom_leaves(long round) {
  if (round % 1'000'003 == 0) throw round;
  if (round % 1'000'033 == 0) siglongjmp(escape, 1);
  return 1;
}

void unwinds() {
  static long round = 1;
  static long left = 0;
  if (sigsetjmp(escape, 0) != 0) ++left;
  while (round < enough) {
    try {
      seldom_leaves(round++);
    } catch (long) {
      ++left;
    }
  }
  require(left == 2 * (enough / 1'000'033), "the number of escapes");
}

void shares() {
  const auto work = [] { require(sum_of(patchable, enough) + sum_of(two, 1000) == enough + 2000, "a thread's sum"); };
  work();
  std::thread first(work);
  std::thread second(work);
  first.join();
  second.join();
  if (fork() == 0) {
    work();
    _exit(0);
  }
  int status = 1;
  wait(&status);
  require(status == 0, "the child's sum");
}

void regions() {
  long sum = 0;
  for (long round = 0; round < enough; ++round) sum += round % 100'000 == 0 ? in_region(1) : two();
  require(sum == 2 * enough, "the sum with regions");
}

}  // namespace

int main(int count, char** words) {
  const std::map<std::string, void (*)()> cases = {{"inlines", inlines}, {"patches", patches}, {"rebinds", rebinds},
                                                   {"reloads", reloads}, {"faults", faults},   {"unwinds", unwinds},
                                                   {"shares", shares},   {"regions", regions}, {"waits", waits}};
  for (int word = 1; word < count; ++word) cases.at(words[word])();
}
