// `other` jumps into the middle of `spin`, which loops back to its own first instruction. With an argument it does so
// before `spin` has ever been called.
#include "guest.inc"

function _start
        mov     edi, 5
        cmp     qword ptr [rsp], 1
        je      1f
        call    other
1:      mov     edi, 5
        call    spin
        mov     edi, 5
        call    other
        jmp     pass
end _start

function spin
        test    edi, edi
        js      .Lmiddle
        nop
.Lmiddle:
        dec     edi
        jnz     spin
        ret
end spin

function other
        nop
        jmp     .Lmiddle
end other
