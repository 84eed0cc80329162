// Instructions beyond the default CPU model are copied like any other.
#include "guest.inc"

function _start
        vpbroadcastd zmm17, [rip + data]
        vpaddd  zmm18, zmm17, [rip + data]{1to16}
        vpternlogd zmm18, zmm17, [rip + data], 0x96
        mov     eax, 0x0ff0
        kmovw   k1, eax
        vmovdqu32 [rip + data + 64]{k1}, zmm18
        vpxord  zmm1, zmm1, zmm1
        lea     rbx, [rip + data]
        xor     eax, eax
        cpuid                           // Through the runtime, with all of this live.
        lea     rbx, [rip + data]
        vpgatherdd zmm17{k1}, [rbx + zmm1 * 4 + 84]
        vmovdqu32 [rbx + 128], zmm17
        system_call 1, 1, rbx, 192
        jmp     pass

        .data
data:   .fill   48, 4, 0x01020304
