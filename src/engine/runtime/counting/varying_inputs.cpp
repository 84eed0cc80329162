#include "engine/runtime/counting/varying_inputs.h"

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {

void note_varying_input(Thread& thread, raw::InputKind kind, std::string_view what) {
  if (!thread.process->counting.selected) return;
  Address after = thread.pc;
  if (is_in_vdso(after)) after = read_program<Address>(thread.registers[x86::Reg::rsp]).value_or(after);

  const Holding holding(space_lock);
  const Image* image = kind == raw::InputKind::signal ? nullptr : address_space.image_at(after - 1);
  // The loader reads the time-stamp counter for statistics that nobody asked for.
  if (image != nullptr && image->is_loader && kind == raw::InputKind::clock) return;
  const uint32_t object = image == nullptr ? raw::nobody : image->object;
  after = image == nullptr ? 0 : after - image->bias;

  raw::Space& space = arena::space();
  for (raw::VaryingInput& input : std::span(space.inputs).first(space.input_count)) {
    if (input.after_address == after && input.object == object && what == input.what.data()) {
      ++input.times;
      return;
    }
  }
  if (space.input_count == space.inputs.size()) return;
  raw::VaryingInput& input = space.inputs[space.input_count];
  input = {1, after, object, kind};
  what.copy(input.what.data(), input.what.size() - 1);
  ++space.input_count;
}

}  // namespace whittle::engine
