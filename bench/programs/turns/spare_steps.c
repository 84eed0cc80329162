// Linked before a C workload, this stands for an edit: it moves the code, and adds a short loop at the start.
enum { SPARE_STEPS = 0 };

__attribute__((constructor)) static void take_spare_steps(void) {
  for (int step = 0; step < SPARE_STEPS * 997; ++step) __asm__ volatile("");
  __asm__ volatile(".fill %c0, 1, 0x90" : : "i"(SPARE_STEPS * 24));
}
