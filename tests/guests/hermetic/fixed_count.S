# Folds what it can learn about the machine into the length of a loop. With no C library, its count is whittle's alone.

        .macro fold register
        imul    $31, %r12
        add     \register, %r12
        .endm

        .macro fold_call number
        mov     $\number, %eax
        syscall
        fold    %rax
        .endm

        .globl  _start
_start: fold    %rsp
        .irp    leaf, 0, 1, 4, 7, 0xd, 0x80000001, 0x80000006
        mov     $\leaf, %eax
        xor     %ecx, %ecx
        cpuid
        .irp    register, %rax, %rbx, %rcx, %rdx
        fold    \register
        .endr
        .endr
        rdtsc
        fold    %rax
        fold_call 39                    # getpid
        xor     %edi, %edi
        fold_call 12                    # brk
        sub     $16, %rsp
        mov     %rsp, %rdi
        mov     $8, %esi
        xor     %edx, %edx
        fold_call 318                   # getrandom
        fold    (%rsp)
        xor     %edi, %edi
        mov     %rsp, %rsi
        fold_call 228                   # clock_gettime
        fold    (%rsp)
        fold    8(%rsp)

        mov     %r12, %rax
        xor     %edx, %edx
        mov     $1000003, %ecx
        div     %rcx
1:      dec     %rdx
        jns     1b
        xor     %edi, %edi
        mov     $60, %eax               # exit
        syscall
