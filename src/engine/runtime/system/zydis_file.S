// The system's shared library of Zydis, as it is. embedded_zydis.cpp loads it, and so does
// launcher/carried_zydis.cpp.
//
// It lies among the code, because a program can give up the right to make memory executable.

        .section .note.GNU-stack, "", @progbits

        .section whittle_zydis, "ax", @progbits
        .p2align 12
        .globl  whittle_zydis_file
        .type   whittle_zydis_file, @object     // So that a disassembler leaves it alone.
whittle_zydis_file:
        .incbin WHITTLE_ZYDIS_FILE
        .skip   0x8000                          // Its variables lie a little further up in memory than in the file.
        .p2align 12, 0
        .size   whittle_zydis_file, . - whittle_zydis_file
