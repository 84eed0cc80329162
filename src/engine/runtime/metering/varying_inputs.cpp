#include "engine/runtime/metering/varying_inputs.h"

#include "engine/runtime/system/program_memory.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {

void note_varying_input(Thread& thread, InputKind kind, std::string_view what) {
  if (!thread.process().counting.selected) return;
  Address after = thread.position.pc;
  if (layout::is_in_vdso(after)) after = read_program<Address>(thread.registers.stack_pointer()).value_or(after);

  const LockedSpace space;
  // No instruction asked for a signal.
  const Mapping* mapping = kind == InputKind::signal ? nullptr : space->memory.find(after - 1);
  const Image* image = mapping == nullptr ? nullptr : mapping->image.get();
  // The loader reads the time-stamp counter for statistics that it prints only on request.
  if (image != nullptr && image->is_loader && kind == InputKind::clock) return;

  protocol::InputNote note{.times = 1, .object = protocol::no_number, .kind = kind};
  what.copy(note.what.data(), note.what.size() - 1);
  if (image != nullptr) {
    note.object = image->object;
    note.after = image->bias.in_file(after);
  }

  protocol::SpaceHeader& shared = space->log.space_header();
  const size_t count = std::min<size_t>(shared.input_count, shared.inputs.size());
  for (protocol::InputNote& earlier : std::span(shared.inputs).first(count)) {
    if (earlier.after == note.after && earlier.object == note.object && earlier.what == note.what) {
      ++earlier.times;
      return;
    }
  }
  if (count == shared.inputs.size()) return;
  shared.inputs[count] = note;
  ++shared.input_count;
}

}  // namespace whittle::engine
