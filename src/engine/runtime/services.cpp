#include "engine/runtime/services.h"

#include <x86intrin.h>

#include "engine/runtime/calls/system_call.h"
#include "engine/runtime/code_cache.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/varying_inputs.h"
#include "engine/runtime/cpu_model.h"
#include "engine/runtime/hermetic/randomness.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;
using x86::Service;

void set_pair(Registers& registers, uint64_t value) {
  registers[rax] = static_cast<uint32_t>(value);
  registers[rdx] = value >> 32;
}

uint64_t time_stamp(Thread& thread) {
  if (arena::settings().hermetic) return read_virtual_time(thread);
  note_varying_input(thread, InputKind::clock, "rdtsc");
  return __rdtsc();
}

uint64_t processor_id() {
  uint32_t cpu = 0;
  uint32_t node = 0;
  if (!arena::settings().hermetic) kernel(SYS_getcpu, &cpu, &node, nullptr);
  return node << 12 | cpu;
}

void random_number(Thread& thread, const x86::Shape& shape) {
  constexpr uint64_t status_flags = 0x8d5;
  constexpr uint64_t carry = 1;
  if (!arena::settings().hermetic) note_varying_input(thread, InputKind::random, "rdrand");
  uint64_t number = 0;
  fill_randomly(thread, &number, shape.operand_size);
  uint64_t& target = thread.registers[shape.operand];
  target = shape.operand_size == 2 ? (target & ~uint64_t{0xffff}) | number : number;
  thread.registers.flags = (thread.registers.flags & ~status_flags) | carry;
}

}  // namespace

void serve(Thread& thread, const Exit& exit) {
  Registers& registers = thread.registers;
  const Address address = exit.target - exit.length;
  switch (exit.service) {
    case Service::syscall:
      return serve_system_call(thread, exit.site);
    case Service::cpuid: {
      const CpuidAnswer answer = model_cpuid(registers[rax], registers[rcx]);
      registers[rax] = answer.eax;
      registers[rbx] = answer.ebx;
      registers[rcx] = answer.ecx;
      registers[rdx] = answer.edx;
      return;
    }
    case Service::xgetbv:
      return set_pair(registers, model_xcr0());
    case Service::rdtscp:
      registers[rcx] = processor_id();
      [[fallthrough]];
    case Service::rdtsc:
      return set_pair(registers, time_stamp(thread));
    case Service::rdpid:
      registers[shape_at(address).operand] = processor_id();
      return;
    case Service::rdrand:
      return random_number(thread, shape_at(address));
    case Service::xbegin:  // Any transaction may abort, so every program has another way.
      registers[rax] = 0;
      thread.pc += shape_at(address).immediate(reinterpret_cast<const uint8_t*>(address));
      return;
    case Service::uses_gs:
      refuse_gs(thread);
    case Service::legacy_mode:
    case Service::none:
      refuse(text(thread.process->name, " uses a 32-bit system call or a far transfer at 0x", Hex{address},
                  ", and the engine runs only 64-bit code; use --engine cachegrind"));
  }
}

bool emulate_vsyscall(Thread& thread) {
  constexpr Address page = 0xffff'ffff'ff60'0000;
  constexpr Address spacing = 0x400;
  constexpr std::array<long, 3> numbers = {SYS_gettimeofday, SYS_time, SYS_getcpu};
  Registers& registers = thread.registers;
  const Address offset = thread.pc - page;
  if (offset % spacing != 0 || offset / spacing >= numbers.size()) return false;
  const std::optional<Address> return_address = read_program<Address>(registers[rsp]);
  if (!return_address) return false;
  Call call{thread, numbers[offset / spacing], {registers[rdi], registers[rsi]}};
  const long result = perform_as_seen(call);
  if (result == CALL_NOT_STARTED) return true;
  registers[rax] = result;
  registers[rsp] += 8;
  thread.pc = *return_address;
  return true;
}

}  // namespace whittle::engine
