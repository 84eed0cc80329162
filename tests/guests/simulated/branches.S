// Branches whose outcomes are periodic, and one whose outcomes are not.
#include "guest.inc"

function _start
        .irp    name, period_four, erratic, same_target, two_targets
        mov     ecx, 4000
        call    \name
        .endr
        jmp     pass
end _start

function period_four
        test    ecx, 3
        jz      1f
        nop
1:      dec     ecx
        jnz     period_four
        ret
end period_four

function erratic
        imul    eax, eax, 1103515245
        add     eax, 12345
        js      1f
        nop
1:      loop    erratic
        ret
end erratic

function same_target
        lea     rax, [rip + 1f]
        jmp     rax
1:      loop    same_target
        ret
end same_target

function two_targets
        mov     edx, ecx
        and     edx, 1
        lea     rax, [rip + 1f]
        add     rax, rdx
        jmp     rax
1:      nop
        loop    two_targets
        ret
end two_targets
