// Where translated code goes with a CallEvent, whose address is in rcx. It gets back all else unchanged.
//
// This is much cheaper than entering the runtime, but the thread is in the midst of added code, and cannot be stopped
// there. So a signal is only noted, and the way back has the handler step the thread on to the next mark.
#include "engine/runtime/system/macros.inc"

#define DIRECTION_FLAG 0x400

        near_section
routine call_event
        jmp     [rip + whittle_near_words + NEAR_FOLLOW_CALL_EVENT]

        .text
routine save_and_follow
        mov     gs:[SLOT_STACK_POINTER], rsp
        mov     rsp, gs:[SLOT_THREAD]
        push    rax
        lahf
        seto    al
        push    rax
        pushfq
        .irp    register, rdx,rsi,rdi,r8,r9,r10,r11
        push    \register
        .endr
        test    dword ptr [rsp + 56], DIRECTION_FLAG | ALIGNMENT_CHECK
        jnz     3f
1:      sub     rsp, 256
        .irp    n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        movaps  [rsp + \n * 16], xmm\n
        .endr

        mov     rdi, gs:[SLOT_THREAD]
        mov     rsi, rcx
        mov     rdx, gs:[SLOT_STACK_POINTER]
        call    whittle_follow_call_event
        mov     eax, eax
        mov     gs:[SLOT_RESUME], rax

        .irp    n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        movaps  xmm\n, [rsp + \n * 16]
        .endr
        add     rsp, 256
        .irp    register, r11,r10,r9,r8,rdi,rsi,rdx
        pop     \register
        .endr
        // `popfq` is slow, and the status flags can do without it.
        pop     rax
        test    eax, DIRECTION_FLAG | ALIGNMENT_CHECK
        jnz     4f
2:      pop     rax
        add     al, 0x7f                        // Overflows if OF was set.
        sahf
        pop     rax
        mov     rsp, gs:[SLOT_STACK_POINTER]
        jmp     go_back

3:      clear_flags
        jmp     1b
4:      push    rax
        popfq
        jmp     2b

// This is on the program's side again, so a signal that comes after the test steps the thread by itself.
        .section whittle_stepped, "ax", @progbits
go_back:
        mov     rcx, gs:[SLOT_THREAD]
        mov     ecx, [rcx + THREAD_ATTENTION]
        jrcxz   whittle_after_asking_for_steps
routine ask_for_steps
        ud2
routine after_asking_for_steps
        jmp     qword ptr gs:[SLOT_RESUME]
