// For guests without a C library. Each ends with status 0, or 1 where the machine did not do as it must.
        .intel_syntax noprefix

.macro system_call number, first=0, second=0, third=0, fourth=0
        mov     eax, \number
        mov     rdi, \first
        mov     rsi, \second
        mov     rdx, \third
        mov     r10, \fourth
        syscall
.endm

.macro expect left, right
        cmp     \left, \right
        jne     fail
.endm

.macro function name
        .globl  \name
        .type   \name, @function
\name:
.endm

.macro end name
        .size   \name, . - \name
.endm

// The handler returns to `restorer`.
.macro on_signal signal, handler
        lea     rax, [rip + restorer]
        push    0
        push    rax
        push    0x44000004              // SA_NODEFER, SA_RESTORER, SA_SIGINFO
        lea     rax, [rip + \handler]
        push    rax
        system_call 13, \signal, rsp, 0, 8
        add     rsp, 32
.endm

        .set    context_rcx, 152
        .set    context_rip, 168
        .set    context_flags, 176

        .section .note.GNU-stack, "", @progbits
        .text
pass:   system_call 231, 0
fail:   system_call 231, 1
restorer:
        mov     eax, 15
        syscall
