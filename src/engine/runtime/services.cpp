#include "engine/runtime/services.h"

#include <x86intrin.h>

#include "engine/runtime/metering/early_exits.h"
#include "engine/runtime/metering/varying_inputs.h"
#include "engine/runtime/schedule/randomness.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/signals/delivery.h"
#include "engine/runtime/syscalls/machine_calls.h"
#include "engine/runtime/syscalls/process_calls.h"
#include "engine/runtime/syscalls/system_call.h"
#include "engine/runtime/system/cpu_model.h"
#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"
#include "engine/runtime/turns/turns.h"
#include "engine/turns/pace.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;
using x86::Service;

const x86::Shape& shape_at(Address address) { return LockedSpace()->cache.shape_at(address); }

void set_edx_and_eax(Registers& registers, uint64_t word) {
  registers[rax] = static_cast<uint32_t>(word);
  registers[rdx] = word >> 32;
}

uint64_t time_stamp(Thread& thread) {
  thread.turn.must_look = true;
  if (settings().hermetic) return read_virtual_time(thread);
  note_varying_input(thread, InputKind::clock, "rdtsc");
  return __rdtsc();
}

/// As Linux sets it up for `rdtscp` and `rdpid`.
uint64_t processor_id(const Thread& thread) {
  if (settings().hermetic) return shown_processor(thread);
  uint32_t cpu = 0;
  uint32_t node = 0;
  kernel(SYS_getcpu, &cpu, &node, nullptr);
  return node << 12 | cpu;
}

void random_number(Thread& thread, const x86::Shape& shape) {
  constexpr uint64_t status_flags = 0x8d5;
  constexpr uint64_t carry = 1;
  if (!settings().hermetic) note_varying_input(thread, InputKind::random, "rdrand");
  uint64_t number = 0;
  fill_randomly(thread, &number, shape.operand_size);
  uint64_t& target = thread.registers[shape.operand];
  target = shape.operand_size == 2 ? (target & ~uint64_t{0xffff}) | number : number;
  thread.registers.flags = (thread.registers.flags & ~status_flags) | carry;
}

/// Register 1 says which parts of the state are in use. A processor may always say that all are, and that repeats.
void read_control_register(Thread& thread, const CacheExit& exit) {
  if (static_cast<uint32_t>(thread.registers[rcx]) <= 1) return set_edx_and_eax(thread.registers, shown_xcr0());
  leave_block_early(thread, exit.origin);
  raise_bad_frame(thread);  // The kernel reports a general protection fault with the same signal and code.
}

}  // namespace

void serve(Thread& thread, const CacheExit& exit) {
  Registers& registers = thread.registers;
  const Address address = exit.target - exit.length;
  switch (exit.service) {
    case Service::syscall:
      return serve_system_call(thread, exit);
    case Service::cpuid: {
      const CpuidAnswer answer = shown_cpuid(registers[rax], registers[rcx]);
      registers[rax] = answer.eax;
      registers[rbx] = answer.ebx;
      registers[rcx] = answer.ecx;
      registers[rdx] = answer.edx;
      return;
    }
    case Service::xgetbv:
      return read_control_register(thread, exit);
    case Service::rdtscp:
      registers[rcx] = processor_id(thread);
      [[fallthrough]];
    case Service::rdtsc:
      return set_edx_and_eax(registers, time_stamp(thread));
    case Service::rdpid:
      registers[shape_at(address).operand] = processor_id(thread);
      return;
    case Service::rdrand:
      return random_number(thread, shape_at(address));
    case Service::xbegin:
      // The transaction aborts at once. Any transaction may, so every program has another way.
      registers[rax] = 0;
      thread.position.pc += shape_at(address).immediate(pointer_to<uint8_t>(address));
      return;
    case Service::pause:
      spend_virtual_time(thread, turns::pause_nanoseconds);
      return note_idle_round(thread);
    case Service::uses_gs:
      refuse_gs(thread);
    case Service::legacy_mode:
    case Service::none:
      refuse(text(thread.process().identity.name, " uses a 32-bit system call or a far transfer at 0x",
                  Hex{value(address)}, ", and the engine runs only 64-bit code; use --engine cachegrind"));
  }
}

bool emulate_vsyscall(Thread& thread) {
  constexpr Address page{0xffff'ffff'ff60'0000};
  constexpr uint64_t spacing = 0x400;
  constexpr std::array<long, 3> numbers = {SYS_gettimeofday, SYS_time, SYS_getcpu};
  Registers& registers = thread.registers;
  const uint64_t offset = thread.position.pc - page;
  if (offset % spacing != 0 || offset / spacing >= numbers.size()) return false;
  const std::optional<Address> return_address = read_program<Address>(registers.stack_pointer());
  if (!return_address) return false;
  const long result = perform_system_call(thread, numbers[offset / spacing], {registers[rdi], registers[rsi]});
  if (result == CALL_NOT_STARTED) return true;
  registers[rax] = result;
  registers[rsp] += sizeof(Address);
  thread.position.pc = *return_address;
  return true;
}

}  // namespace whittle::engine
