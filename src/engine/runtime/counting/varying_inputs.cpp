#include "engine/runtime/counting/varying_inputs.h"

#include "engine/runtime/counting/arena.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {

void note_varying_input(Thread& thread, InputKind kind, std::string_view what) {
  if (!thread.process->counting.selected) return;
  Address after = thread.pc;
  if (is_in_vdso(after)) after = read_program<Address>(thread.registers[x86::Reg::rsp]).value_or(after);

  const Holding holding(space_lock);
  const Image* image = kind == InputKind::signal ? nullptr : address_space.image_at(after - 1);
  // The loader reads the time-stamp counter for statistics that nobody asked for.
  if (image != nullptr && image->is_loader && kind == InputKind::clock) return;
  const uint32_t object = image == nullptr ? protocol::no_number : image->object;
  after = image == nullptr ? 0 : after - image->bias;

  protocol::SpaceHeader& space = arena::space();
  for (protocol::InputNote& input : std::span(space.inputs).first(space.input_count)) {
    if (value(input.after) == after && input.object == object && what == input.what.data()) {
      ++input.times;
      return;
    }
  }
  if (space.input_count == space.inputs.size()) return;
  protocol::InputNote& input = space.inputs[space.input_count];
  input = {1, FileAddress{after}, object, kind};
  what.copy(input.what.data(), input.what.size() - 1);
  ++space.input_count;
}

}  // namespace whittle::engine
