// The ways between translated code and the runtime's C++. glue.h says what each is for.
#include "engine/runtime/system/macros.inc"

.macro each_register action
        .set    position, 0
        .irp    register, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15
        .ifnc   \register, rsp
        \action \register, position
        .endif
        .set    position, position + 8
        .endr
.endm
.macro save register, position
        mov     [rsp + \position], \register
.endm
.macro load register, position
        mov     \register, [rsp + \position]
.endm

.macro restore_flags_and_rax
        mov     rax, gs:[SLOT_SAVED_FLAGS]
        add     al, 0x7f                        // Overflows if OF was set.
        sahf
        mov     rax, gs:[SLOT_SPILL_2]
.endm

// ---- Still on the program's side ----

// With rcx spilled and the target in its slot: finds the landing in the code index, makes it the table's next guess,
// and goes there. This is CodeIndex::find.
.macro find_landing kind
        mov     gs:[SLOT_SPILL_2], rax
        lahf
        seto    al
        mov     gs:[SLOT_SAVED_FLAGS], rax
        mov     rcx, gs:[SLOT_TARGET]
        mov     eax, ecx
        shr     eax, INDEX_SHIFT
        not     eax
        and     eax, INDEX_CHAINS - 1
        shl     eax, 2
        add     eax, [rip + whittle_near_words + NEAR_INDEX_HEADS]
        mov     eax, [rax]
1:      test    eax, eax
        jz      4f
        add     eax, [rip + whittle_near_words + NEAR_INDEX_POOL]
        cmp     rcx, [rax + ENTRY_ADDRESS]
        jne     2f
        cmp     byte ptr [rax + ENTRY_KIND], \kind
        je      3f
2:      mov     eax, [rax + ENTRY_NEXT]
        jmp     1b
3:      mov     eax, [rax + ENTRY_CODE]
        .if     \kind != ENTRY_KIND_RETURN
        cmp     dword ptr gs:[SLOT_SAMPLES_LEFT], 0
        jne     take_sample
        .endif
        movzx   ecx, cx
        shl     ecx, 3
        add     ecx, [rip + whittle_near_words + NEAR_LANDING_TABLES]
        mov     [rcx + \kind * LANDING_TABLE_BYTES], rax
        mov     ecx, eax
        restore_flags_and_rax
        .if     \kind == ENTRY_KIND_RETURN
        lea     rsp, [rsp - 8]                  // The landing pops the return address again.
        .endif
        jmp     rcx
4:      mov     dword ptr gs:[SLOT_EXIT], \kind
        jmp     [rip + whittle_near_words + NEAR_RESTORE_AND_ENTER]
.endm

        near_section
        .p2align 6
routine near_words
        .skip   NEAR_WORDS_BYTES

// No landing has run, so the return address has yet to be popped.
routine return_to_empty_slot
        lea     rsp, [rsp + 8]
routine missed_return
        mov     dword ptr [rsp - 16], 0         // As a landing clears its own address.
        mov     rcx, [rsp - 8]
        mov     gs:[SLOT_TARGET], rcx
        find_landing ENTRY_KIND_RETURN

        .p2align 4
routine missed_jump
        find_landing ENTRY_KIND_JUMP

        .p2align 4
routine missed_call
        find_landing ENTRY_KIND_CALL

// During a burst, the landing in eax does not become the table's guess, so that every branch comes here to be sampled.
take_sample:
        mov     gs:[SLOT_RESUME], rax
        dec     dword ptr gs:[SLOT_SAMPLES_LEFT]
        mov     eax, gs:[SLOT_SAMPLES_LEFT]
        shl     eax, 3
        add     eax, [rip + whittle_near_words + NEAR_LANDING_TABLES]
        shl     rcx, 32
        or      rcx, gs:[SLOT_BRANCH_SITE]
        mov     [rax + 3 * LANDING_TABLE_BYTES], rcx
        mov     dword ptr gs:[SLOT_BRANCH_SITE], 0
        restore_flags_and_rax
        jmp     qword ptr gs:[SLOT_RESUME]

routine code_changed
        jmp     [rip + whittle_near_words + NEAR_RESTORE_AND_ENTER]

routine stack_switched
        mov     dword ptr gs:[SLOT_EXIT], EXIT_STACK_SWITCHED
        mov     rcx, gs:[SLOT_SPILL]
routine leave_cache
        jmp     [rip + whittle_near_words + NEAR_ENTER]

// ---- On the runtime's side: a signal is only noted, and waits for the way out ----

        .text
routine restore_and_enter
        restore_flags_and_rax
        mov     rcx, gs:[SLOT_SPILL]

// A Thread starts with its registers, and its stack is just below.
routine enter
        mov     gs:[SLOT_STACK_POINTER], rsp
        mov     rsp, gs:[SLOT_THREAD]
        each_register save
        mov     rax, gs:[SLOT_STACK_POINTER]
        mov     [rsp + THREAD_STACK_POINTER], rax
        pushfq
        pop     qword ptr [rsp + THREAD_FLAGS]
        .irp    n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        movaps  [rsp + THREAD_VECTORS + \n * 16], xmm\n
        .endr
        cld
        test    dword ptr [rsp + THREAD_FLAGS], ALIGNMENT_CHECK
        jz      1f
        clear_flags
1:      mov     rdi, rsp
        call    whittle_dispatch
resume_at_eax:
        mov     eax, eax
        mov     gs:[SLOT_RESUME], rax

// This changes nothing that it reads, so it can be started again from the top.
routine resume_begin
        mov     rsp, gs:[SLOT_THREAD]
        cmp     dword ptr [rsp + THREAD_ATTENTION], 0
        jne     1f
        .irp    n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
        movaps  xmm\n, [rsp + THREAD_VECTORS + \n * 16]
        .endr
        push    qword ptr [rsp + THREAD_FLAGS]
        popfq
        each_register load
        mov     rsp, [rsp + THREAD_STACK_POINTER]
        jmp     qword ptr gs:[SLOT_RESUME]
routine resume_end
1:      clear_flags
        mov     rdi, rsp
        call    whittle_dispatch_again
        jmp     resume_at_eax

// ---- New threads ----

// The child's stack is the one below its Thread, so `child` serves as the system call's second argument.
routine clone
        mov     r10, rcx
        mov     eax, 56                         // SYS_clone
        syscall
        test    rax, rax
        jz      1f
        ret
1:      mov     rdi, rsp
        call    r9

routine run_program
        mov     rsp, gs:[SLOT_THREAD]
        mov     rdi, rsp
        call    whittle_dispatch_first
        jmp     resume_at_eax
