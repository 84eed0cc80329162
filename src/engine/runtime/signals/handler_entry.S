// handler.h says what these are for.
#include "engine/runtime/system/macros.inc"

routine signal_handler
        clear_flags
        jmp     whittle_on_signal

routine return_from_signal
        mov     eax, 15                         // SYS_rt_sigreturn
        syscall
