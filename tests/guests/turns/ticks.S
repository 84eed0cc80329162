// Prints how many whole milliseconds each kind of loop takes, as one byte each. With 100,000 ticks to the millisecond,
// they are 3, 3, 3, 3, 6 and 0.
#include "guest.inc"

.macro timed
        call    milliseconds
        mov     r12, rax
        mov     ecx, 300000
.endm
.macro print
        call    milliseconds
        sub     rax, r12
        push    rax
        system_call 1, 1, rsp, 1
.endm

function milliseconds
        push    0
        push    0
        system_call 24                          // A new turn starts with a whole grain.
        system_call 228, 1, rsp
        pop     rax
        pop     rax
        xor     edx, edx
        mov     ecx, 1000000
        div     rcx
        ret
end milliseconds

function _start
        system_call 37, 1000                    // With a timer set, the program ticks although it is alone.
        timed
        inc     ecx
1:      dec     ecx                             // The flags are dead at the target.
        jnz     1b
        print

        timed
        inc     ecx
1:      adc     eax, 0                          // Here they are live.
        dec     ecx
        jnz     1b
        print

        timed
        inc     ecx
1:      loop    1b
        print

        timed
1:      jrcxz   2f
        dec     ecx
        jmp     1b
2:      print

        timed
        lea     rbx, [rip + 3f]
1:      jrcxz   2f
        jmp     rbx                             // An indirect jump ticks even when it goes forwards.
3:      dec     ecx
        jmp     1b
2:      print

        timed
        sub     ecx, 200001                     // One tick short of a grain.
        inc     ecx
1:      dec     ecx
        jnz     1b
        print
        jmp     pass
