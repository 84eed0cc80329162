// routines.h says what each of these is for.
#include "engine/runtime/system/macros.inc"

routine guarded_call
        mov     rax, rdi
        mov     r11, rsi
        mov     rdi, [r11]
        mov     rsi, [r11 + 8]
        mov     rdx, [r11 + 16]
        mov     r10, [r11 + 24]
        mov     r8, [r11 + 32]
        mov     r9, [r11 + 40]
routine guard_begin
        mov     r11, gs:[SLOT_THREAD]
        cmp     dword ptr [r11 + THREAD_ATTENTION], 0
        jne     whittle_call_not_started
routine guard_last
        syscall
        ret
routine call_not_started
        mov     rax, CALL_NOT_STARTED
        ret

routine checked_copy
        mov     rcx, rdx
routine checked_copy_access
        rep movsb
routine checked_copy_end
        mov     rax, rdx
        sub     rax, rcx
        ret

routine exit_thread
        mov     dword ptr [rdx], 1
        mov     eax, esi
        syscall
