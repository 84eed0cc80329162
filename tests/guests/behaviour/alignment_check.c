// Turns alignment checks on around generated code, as Java does.
#include "guest.h"

int main(void) {
  unsigned char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  // pushf; pushf; or dword [rsp], 0x40000; popf; jmp next; pushf; pop rax; shr eax, 18; nop; nop; popf; ret
  const unsigned char body[] = {0x9c, 0x9c, 0x81, 0x0c, 0x24, 0,  0,    4,    0,    0x9d, 0xeb,
                                0,    0x9c, 0x58, 0xc1, 0xe8, 18, 0x90, 0x90, 0x9d, 0xc3};
  memcpy(code + 1, body, sizeof body);
  CHECK((((int (*)(void))(code + 1))() & 1) == 1);
  spin(1);
}
