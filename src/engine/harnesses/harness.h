#pragma once

// A harness runs each benchmark several times, with as many iterations as its clock asks for. Each such run is a
// *pass*. whittle lets all of them happen, and counts the timed part of just one:
//
//   pass 1     the warm-up   one iteration; it binds symbols and does whatever is done only once
//   pass 2     counted       `--iterations` iterations; this becomes the case
//   the rest   surplus       left as the harness wants them, so that its own logic comes to an end
//
// Each harness has one file here, with a `Description` and a `Driver`. The description names some of the harness's own
// functions. A thread that arrives at one stops, and the driver reads or changes its registers, and tells the `Suite`
// what is happening. Arguments and variables only spare the surplus passes; a count must be right without them.
//
// A signal that comes just after a hook makes the thread arrive there again, so entering one twice must do no harm.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/address.h"
#include "engine/harnesses/suite.h"
#include "engine/protocol/settings.h"
#include "x86/registers.h"

namespace whittle::harnesses {

/// A thread that has stopped at a hook.
class Guest {
 public:
  virtual uint64_t& operator[](x86::Reg reg) = 0;
  Address address_in(x86::Reg reg) { return Address{(*this)[reg]}; }

  // These two refuse the run where the memory is not there.
  virtual void read_bytes(Address from, void* to, size_t size) = 0;
  virtual void write_bytes(Address to, const void* from, size_t size) = 0;

  template <typename Value>
  Value read(Address from) {
    Value content;
    read_bytes(from, &content, sizeof content);
    return content;
  }
  template <typename Value>
  void write(Address to, const Value& content) {
    write_bytes(to, &content, sizeof content);
  }
  /// No more of it than a case's name may have.
  std::string read_text(Address from, uint64_t size);

  /// At a function's entry: has `Driver::leave` called when this call has returned. With `Stack::may_move`, as in Go,
  /// that is the same goroutine's next return to the same place, on any thread.
  enum class Stack : uint8_t { stays, may_move };
  virtual void await_return(Stack stack = Stack::stays) = 0;
  /// Whether this thread is in a call of that hook whose return is awaited.
  virtual bool is_awaiting_return(uint8_t hook) = 0;

  /// An address with no code, for a function that has no symbol. A call of it enters this hook, which must `go_to` one.
  static Address detour(uint8_t hook) { return first_detour + hook; }
  static constexpr Address first_detour{0xffff'ffff'ff70'0000};
  virtual void go_to(Address function) = 0;
  /// From now on, a call of this function through a pointer enters `hook`, which need not be a row.
  virtual void hook_indirect_calls(Address function, uint8_t hook) = 0;

  /// From now on this thread counts only while its own timer runs. Other threads count while any timer does.
  virtual void use_own_timer() = 0;
  /// The thread's own timer, if it has one, or else the process's.
  virtual void set_timer(bool runs) = 0;

  /// Moves the virtual clock on, to end a wait in which the harness does nothing but read it.
  virtual void skip_time(int64_t nanoseconds) = 0;

  [[noreturn]] virtual void refuse(std::string_view reason) = 0;

 protected:
  ~Guest() = default;
};

/// Follows one process's harness. Only one thread is in it at a time.
class Driver {
 public:
  virtual ~Driver() = default;

  /// `hook` is a row of the description's hooks.
  virtual void enter(uint8_t hook, Guest& guest, Suite& suite) = 0;
  virtual void leave(uint8_t hook, Guest& guest, Suite& suite) = 0;
};

struct HookedFunction {
  std::string_view word;  ///< A part of its mangled symbol, so that few symbols need to be demangled.
  std::string_view name;  ///< A pattern for the demangled symbol, in which `*` and `?` match.
  /// A run would be miscounted if it had a copy inlined anywhere but in the harness's own code.
  bool must_be_called = false;
};

struct Description {
  protocol::Harness harness;
  std::string_view title;
  /// `auto` chooses this harness for a program that defines or imports a symbol with one of these in it.
  std::span<const std::string_view> signs;
  /// How the name of a function starts that runs only when a benchmark does. A run without `--harness` warns of it.
  std::string_view runs_benchmark;
  std::span<const HookedFunction> hooks;
  std::string_view own_code;  ///< How the names of the harness's own functions start.
  /// NAME=VALUE, for every process of the command, unless the user sets NAME.
  std::span<const std::string_view> environment;
  /// What to add to the arguments that the user has given, where the command is the suite's own program.
  std::vector<std::string> (*arguments)(std::span<const std::string> given, uint32_t iterations) = nullptr;
  std::unique_ptr<Driver> (*make_driver)() = nullptr;
};

template <typename Kind>
std::unique_ptr<Driver> make() {
  return std::make_unique<Kind>();
}

extern const Description catch2;
extern const Description codspeed;
extern const Description criterion;
extern const Description go;
extern const Description google_benchmark;
extern const Description pytest;

/// In the order in which `auto` tries them.
std::span<const Description* const> descriptions();
const Description& description_of(protocol::Harness harness);

}  // namespace whittle::harnesses
