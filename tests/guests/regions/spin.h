#pragma once

// Keeps a function whole and under its own name.
#define APART __attribute__((noinline, used))

// Executes this many thousand instructions, and two more.
void spin(long thousands) __asm__("spin");
__asm__(
    ".pushsection .text; .type spin, @function\n"
    "spin: imul $500, %rdi; 1: dec %rdi; jg 1b; ret\n"
    ".size spin, . - spin; .popsection");
