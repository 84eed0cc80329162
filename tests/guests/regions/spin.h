#pragma once

// Keeps a function whole and under its own name.
#define APART __attribute__((noinline, used))

// Executes this many thousand instructions, and two more.
#ifdef __cplusplus
extern "C"
#endif
    __attribute__((naked)) void
    spin(__attribute__((unused)) long thousands) {
  __asm__("imul $500, %rdi; 1: dec %rdi; jg 1b; ret");
}
