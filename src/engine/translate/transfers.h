#pragma once

// Branches, calls and returns. The stack holds only the program's own return addresses, so exceptions, `longjmp` and
// stack walks need no help, and yet the processor's return predictor stays in step:
//
//   call:     push <program's return address>      return:   mov  gs:[spill], rcx
//             call entry                                     movzx ecx, word [rsp]
//   landing:  pop  rcx                                       push [returns + rcx*8]
//             lea  rcx, [rcx - <that address>]               ret                        ; predicted: the landing
//             jrcxz 1f
//             jmp  missed                          entry:    lea  rsp, [rsp + 8]        ; drop the cache's address
//   1:        mov  rcx, gs:[spill]
//
// The table is a guess from the target's low 16 bits, and the landing checks it, without touching the flags. After a
// wrong guess the runtime's assembly finds the right landing in the code index and puts it in the table. Indirect jumps
// and calls work the same way, with the target in a slot.
//
// Where threads take turns, each backward branch that is taken and each indirect jump is a *tick*, which takes one from
// the thread's fuel. At zero the thread enters the runtime, just after the branch. That place depends on nothing but
// the program, however its code was cut into fragments.

#include <vector>

#include "engine/translate/code_writer.h"
#include "engine/translate/jump_plan.h"

namespace whittle::engine {

class Transfers {
 public:
  Transfers(CodeWriter& writer, const JumpPlan& plan)
      : writer_(writer), fragment_(writer.fragment), glue_(fragment_.options.glue), emit(writer.emit), plan_(plan) {}

  /// Emits what must come before the code of `address` for this kind of arrival, and lists the entry points in it.
  void prologue(Address address, Arrival arrival, x86::FlagSet live_flags, bool is_pushed_over,
                bool restores_rcx = true);

  /// Emits the last instruction of a block that ends in a transfer. `rcx_spilled` if the block's counter left it so.
  void transfer(const Block& block, bool rcx_spilled);
  /// Goes on along `edge` from the end of `block`.
  void go_on(const Block& block, const Edge& edge);
  void push_return_address(Address address, x86::Reg spilled);

  /// Whether the first thing that the fragment's code at `address` does is to push a register.
  [[nodiscard]] bool starts_with_push(Address address) const;
  void drop_landing_address(bool is_pushed_over);
  void checkpoint(const Block& block);
  /// Leaves rcx spilled, on the way on.
  void bet(const Block& block);

  /// The stub enters the runtime, which translates the target and aims the branch at that instead.
  void aim_at_stub(const LooseBranch& branch);

  /// Emits the trampolines and aims the forward jumps, once every block has its place.
  void finish();

 private:
  struct ForwardJump {
    CacheAddress end;
    uint16_t block;
    bool is_short;
  };

  /// Steps the counter of an edge that a conditional branch takes.
  struct Trampoline {
    CacheAddress branch_end;
    const Edge* edge;
    const Counter* counter;
  };

  /// `from` is null in a trampoline.
  void jump(const Block* from, x86::Condition condition, const Edge& edge);
  void local_jump(const Block* from, x86::Condition condition, uint16_t to);
  void branch(const Block& block);
  void clear_word_below(uint16_t mark_flags);
  void release_arguments(int32_t bytes);
  void call_edge(const Edge& callee);
  void after_call(const Block& block, Address return_address, CacheAddress start);
  void through_stub(const Block& block);
  void note_site(const Block& block);
  CacheAddress jump_if_equal(x86::Reg holder, uint32_t expected);
  void leave_unforeseen(const UnforeseenEdge& edge);
  void leave_unlinked(const LooseBranch& branch);
  void leave_unforeseen(const Block& from, const Edge& edge, CacheAddress end_of_branch);
  void take(const Block& block, x86::Condition condition);
  [[nodiscard]] bool can_tick_with_flags(const Block& block) const;
  CacheAddress tick_through_rcx();
  void tick_and_take(const Block& block);
  void counting_branch(const Block& block);
  void call(const Block& block, bool rcx_spilled);
  void ret(const Block& block, bool rcx_spilled);
  void indirect_jump(const Block& block, bool rcx_spilled);
  void service(const Block& block);

  x86::Reg load_target(const Instruction& instruction);
  void set_target(Address target);
  void jump_to_target(const Block& block, x86::Reg holder);
  [[nodiscard]] bool goes_into_goroutine(const Block& block) const;
  [[nodiscard]] bool is_watched_stack_switch(const Block& block) const;
  x86::Mem guess_for(EntryPoint::Kind kind, Address target);

  CodeWriter& writer_;
  Fragment& fragment_;
  const Glue& glue_;
  x86::Assembler& emit;
  const JumpPlan& plan_;
  std::vector<ForwardJump> forward_;
  std::vector<Trampoline> trampolines_;
};

}  // namespace whittle::engine
