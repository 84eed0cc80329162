"""Random programs of small functions, which run many times over and change their habits on the way."""

from random_program import CONDITIONS, REGISTERS, Generator

FUNCTIONS = 9
ROUNDS = 60


class HotGenerator(Generator):
    def __init__(self, seed):
        super().__init__(seed)
        self.lengths = [self.random.randint(1, 5 if function < 3 else 3) for function in range(FUNCTIONS)]
        self.tables = []

    def after_round(self):
        """Sets the flags: `above` holds only late in the run."""
        return f"cmp dword ptr [rip + round], {self.random.randrange(ROUNDS)}"

    def table(self, targets, section=".rodata"):
        self.tables.append(f".section {section}; table_{len(self.tables)}: .quad {', '.join(targets)}")
        return f"table_{len(self.tables) - 1}"

    def by_round(self, branch, targets):
        """Mostly to the first target, or to that until some round, or to each in turn."""
        holder = self.register()
        wide, narrow, byte = next(names for names in REGISTERS if names[0] == holder)
        index = self.pick((f"{self.after_round()}; seta {byte}; movzx {narrow}, {byte}",
                           f"test byte ptr [rip + round], 7; setz {byte}; movzx {narrow}, {byte}",
                           f"mov {narrow}, [rip + round]; and {narrow}, 1"))
        place = f"[{self.table(targets)} + {wide} * 8]"
        return f"{index}; " + self.pick((f"{branch} {place}", f"mov {wide}, {place}; {branch} {wide}"))

    def call(self, function):
        callee, other = (f"block_{self.random.randint(function + 1, FUNCTIONS)}_0" for _ in range(2))
        slot = self.table([callee], self.pick((".rodata", ".data")))
        changing = self.table([callee], ".data")
        change = f"{self.after_round()}; jb 2f; mov qword ptr [rip + {changing}], offset {other}; 2:"
        stub = f"stub_{len(self.tables)}"
        self.tables.append(f".text; function {stub}; jmp [rip + {self.pick((slot, changing))}]")
        call = self.pick((*[f"call {callee}"] * 3, f"call [rip + {slot}]", f"{change} call [rip + {changing}]",
                          f"{change} call {stub}", self.by_round("call", [callee, other])))
        return f"{call}; not ebx"  # A callee may return past these two bytes.

    def transfer(self, function, block):
        def ahead():
            return f"block_{function}_{self.random.randint(block + 1, self.lengths[function])}"

        holder = self.register()
        return self.pick((
            "",
            *[f"j{self.pick(CONDITIONS)} {ahead()}"] * 2,
            f"{self.after_round()}; ja {ahead()}",
            f"dec r15; jg block_{function}_{self.random.randint(0, block)}",
            self.by_round("jmp", [ahead(), ahead()]),
            f"j{self.pick(CONDITIONS)} block_{self.random.randint(function + 1, FUNCTIONS)}_0",
            f"call 3f; ud2; 3: mov {holder}, offset {ahead()}; mov [rsp], {holder}; ret",
            *[self.call(function)] * (6 if function < 3 else 2),
        ))

    def ending(self):
        """Some rounds move the return address, and any flags may matter where it then leads."""
        amount, alias = (names[0] for names in self.random.sample(REGISTERS, 2))
        moved = f"mov {amount}, [rip + skip]; add {amount}, [rsp]"
        move = self.pick(("", "", "", f"{moved}; mov [rsp], {amount}",
                          f"{moved}; mov {alias}, rsp; mov [{alias}], {amount}; mov {alias}, 1",
                          f"{moved}; pop {alias}; push {amount}"))
        return "; ".join([move, *(self.instruction() for _ in range(self.random.randrange(3))), "ret"])

    def program(self):
        lines = ['#include "guest.inc"', "function _start", "lea r14, [rip + data]"]
        lines += [f"mov {name}, {self.random.getrandbits(63)}" for name, _, _ in REGISTERS]
        lines += ["again: mov r15d, 6", "call block_0_0", "not ebx", "call block_1_0", "not ebx"]
        lines += [f"mov [r14 + {256 + 8 * index}], {name}" for index, (name, _, _) in enumerate(REGISTERS)]
        lines += ["lahf", "seto al", "mov [r14 + 400], ax", "system_call 1, 1, r14, 402"]
        lines += ["mov r11, rbx"]  # The call has left the flags there, with the single-stepper's own.
        lines += [self.after_round(), "seta al", "movzx eax, al", "add eax, eax", "mov [rip + skip], rax"]
        lines += ["inc dword ptr [rip + round]", f"cmp dword ptr [rip + round], {ROUNDS}", "jb again", "jmp pass"]
        for function, length in enumerate(self.lengths):
            lines.append(f"function function_{function}")
            for block in range(length):
                lines.append(f"block_{function}_{block}:")
                lines += [self.instruction() for _ in range(self.random.randrange(3))]
                lines.append(self.transfer(function, block))
            lines.append(f"block_{function}_{length}: {self.ending()}")
        return "\n".join([*lines, f"function last; block_{FUNCTIONS}_0: ret", *self.tables, ".data",
                          "data: .fill 512, 1, 0x5a", "round: .long 0", "skip: .quad 0", ""])
