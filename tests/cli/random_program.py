"""Random assembly programs that end by printing all their registers, their flags and their memory."""

import random

# r15 is the fuel that ends loops, and r14 points at the data.
REGISTERS = [("rax", "eax", "al"), ("rcx", "ecx", "cl"), ("rdx", "edx", "dl"), ("rbx", "ebx", "bl"),
             ("rbp", "ebp", "bpl"), ("rsi", "esi", "sil"), ("rdi", "edi", "dil"),
             *((f"r{number}", f"r{number}d", f"r{number}b") for number in range(8, 14))]
SIZES = ("qword", "dword", "byte")
CONDITIONS = ("o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g")
FUNCTIONS = 4
BLOCKS = 12


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def register(self, size=0):
        return self.pick(REGISTERS)[size]

    def memory(self, size=0):
        return f"{SIZES[size]} ptr [{self.pick(('r14', 'rip + data'))} + {self.random.randrange(200)}]"

    def through_registers(self):
        """Accesses to one place, some of which find that its address has changed."""
        base, index, other = (names[0] for names in self.random.sample(REGISTERS, 3))
        place = f"[{base} + {index} * 2 + {self.random.randrange(60)}]"
        between = self.pick(("nop", f"inc {other}", f"lea {base}, [{base} + 70]", f"add {index}, 30"))
        return f"lea {base}, [r14 + 9]; mov {index}, 5; mov {other}, {place}; {between}; mov {place}, {other}"

    def fields(self):
        """Accesses at several distances from one register, which may or may not share lines, around a branch."""
        base, other = (names[0] for names in self.random.sample(REGISTERS, 2))
        start, spread = self.random.randrange(40), self.pick((16, 70, 160))

        def access():
            place = f"[{base} + {self.random.randrange(0, spread, self.pick((1, 8)))}]"
            return self.pick((f"mov {other}, {place}", f"mov {place}, {other}", f"cmp byte ptr {place}, 90",
                              f"movups xmm1, {place}", f"mov {other}, {self.memory()}"))

        return "; ".join([f"lea {base}, [r14 + {start}]", access(), access(), f"j{self.pick(CONDITIONS)} 2f", access(),
                          access(), f"2: {access()}"])

    def frame(self):
        """A prologue, some local variables and an epilogue. The flags must not end up depending on rsp."""
        saved = [self.register() for _ in range(self.random.randrange(7))]
        size = self.pick((8, 24, 72, 200))
        variables = [f"[rsp + {self.random.randrange(size - 7)}]" for _ in range(self.random.randrange(4))]
        return "; ".join([*(f"push {name}" for name in saved), f"sub rsp, {size}",
                          *(f"mov {place}, {self.register()}" for place in variables),
                          *(f"mov {self.register()}, {place}" for place in variables), f"add rsp, {size}",
                          f"cmp {self.register()}, 7", *(f"pop {self.register()}" for _ in saved)])

    def instruction(self):
        size = self.random.randrange(3)
        wide = size % 2
        target = self.pick((self.register(size), self.register(size), self.memory(size)))
        source = self.pick((self.register(size), self.random.randrange(-128, 128)))
        condition = self.pick(CONDITIONS)
        arithmetic = self.pick(("add", "sub", "adc", "sbb", "and", "or", "xor", "cmp", "test", "mov", "mov"))
        return self.pick((
            *[f"{arithmetic} {target}, {source}"] * 4,
            f"{self.pick(('inc', 'dec', 'neg', 'not'))} {target}",
            f"{self.pick(('shl', 'shr', 'sar', 'rol', 'rcr'))} {target}, {self.pick(('cl', 0, 1, 5))}",
            f"{self.pick(('mov', 'imul', 'popcnt', 'xchg', 'cmov' + condition))} {self.register(wide)}, "
            f"{self.pick((self.register(wide), self.memory(wide)))}",
            f"lea {self.register(wide)}, [{self.register()} + {self.register()} * 4 + 9]",
            f"set{condition} {self.register(2)}",
            f"bt {self.register()}, 3",
            f"mul {self.register()}",
            f"push {self.register()}; pop {self.register()}",
            self.through_registers(),
            self.fields(),
            self.frame(),
            f"movq xmm{self.random.randrange(16)}, {self.register()}",
            f"movq {self.register()}, xmm{self.random.randrange(16)}",
            self.pick(("lahf", "sahf", "stc", "cmc", "cqo", "nop")),
            f"lea rsi, [r14]; lea rdi, [r14 + 64]; mov ecx, {self.random.randrange(4)}; "
            + self.pick(("rep movsb", "rep stosq", "repe cmpsb", "repne scasb")),
        ))

    def short_instruction(self):
        """For `loop` to jump over."""
        return next(text for text in iter(self.instruction, None) if text.count(";") < 4)

    def transfer(self, function, block):
        def label(number):
            return f"block_{function}_{number}"

        ahead = label(self.random.randint(block + 1, BLOCKS))
        behind = label(self.random.randint(0, block))
        callee = f"block_{self.random.randint(function + 1, FUNCTIONS)}_0"
        holder = self.register()
        return self.pick((
            "",
            *[f"j{self.pick(CONDITIONS)} {ahead}"] * 3,
            f"jmp {ahead}",
            f"dec r15; jg {behind}",
            f"lea {holder}, [rip + {ahead}]; jmp {holder}",
            f"{self.pick(('loop', 'loope', 'jrcxz'))} 1f; {self.short_instruction()}; 1:",
            f"call {callee}",
            f"lea {holder}, [rip + {callee}]; call {holder}",
            f"lea {holder}, [r14 + 208]; push rax; lea rax, [rip + {callee}]; "
            f"mov [r14 + 208], rax; pop rax; call [{holder}]",
            f"j{self.pick(CONDITIONS)} {callee}",
        ))

    def program(self):
        lines = ['#include "guest.inc"', "function _start", "lea r14, [rip + data]", "mov r15d, 40"]
        lines += [f"mov {name}, {self.random.getrandbits(63)}" for name, _, _ in REGISTERS]
        lines += ["call block_0_0"] * 3
        lines += [f"mov [r14 + {256 + 8 * index}], {name}" for index, (name, _, _) in enumerate(REGISTERS)]
        lines += ["lahf", "seto al", "mov [r14 + 400], ax", "system_call 1, 1, r14, 402", "jmp pass"]
        for function in range(FUNCTIONS):
            for block in range(BLOCKS):
                lines.append(f"block_{function}_{block}:")
                lines += [self.instruction() for _ in range(self.random.randrange(5))]
                lines.append(self.transfer(function, block))
            lines.append(f"block_{function}_{BLOCKS}: ret")
        return "\n".join([*lines, f"block_{FUNCTIONS}_0: ret", ".data", "data: .fill 512, 1, 0x5a", ""])
