#include "engine/translate/instruments/string_hooks.h"

namespace whittle::engine {

void StringHooks::at_function_start(const Hook& hook) {
  if ((hook.roles & protocol::FunctionStart::string) == 0) return;
  const Instruction& first = fragment_.body(fragment_.blocks.front()).front();
  const CacheAddress record = writer_.cold.here();
  writer_.cold.data(StringEntry{hook, writer_.add_probe(first, {"StrWork"_event})});
  writer_.cold.note(x86::Field::program_address, record + offsetof(StringEntry, hook.address) + sizeof(uint32_t));
  writer_.cold.note(x86::Field::counter, record + offsetof(StringEntry, counter) + sizeof(uint32_t));
  // The next counter takes the call's inputs. They go to the second instruction, so that a profile keeps them apart.
  Instruction second = first;
  if (first.flow == x86::Flow::next) second.offset += first.shape->length;
  writer_.add_probe(second, {"StrWork"_event});
  writer_.visit_runtime({.kind = CacheExit::Kind::string_routine_entered, .target = Address{value(record)}});
}

}  // namespace whittle::engine
