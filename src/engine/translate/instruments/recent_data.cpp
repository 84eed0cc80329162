#include "engine/translate/instruments/recent_data.h"

namespace whittle::engine {
namespace {

using x86::Flow;
using x86::Mem;
using x86::Reg;

/// An address of 32 bits may wrap round, so nothing is known of its distance from another.
std::optional<Mem> registers_of(const x86::Shape& shape, const x86::Access& access) {
  if (shape.memory.address32) return std::nullopt;
  return access.base != Reg::none ? Mem{access.base} : shape.memory;
}

/// For an instruction that changes the stack pointer.
std::optional<int64_t> stack_change(const Fragment& fragment, const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  if (shape.stack_step != 0) return shape.stack_step;
  if (shape.stack_immediate != 0) return shape.stack_immediate * shape.immediate(fragment.bytes(instruction));
  if (shape.operand_size != sizeof(Address)) return std::nullopt;
  if (shape.flow == Flow::call || shape.flow == Flow::indirect_call) return -shape.operand_size;
  if (shape.flow == Flow::ret && shape.immediate_size == 0) return shape.operand_size;
  return std::nullopt;
}

}  // namespace

std::optional<ByteRange> RecentData::locate(const Fragment& fragment, const Instruction& instruction,
                                            const x86::Access& access) const {
  if (!registers_ || registers_ != registers_of(*instruction.shape, access)) return std::nullopt;
  const int64_t displacement =
      access.base != Reg::none ? access.displacement : static_cast<int64_t>(fragment.operand_address(instruction));
  // These limits keep all sums from overflowing, and the distances between operands within a displacement's reach.
  const int64_t limit = int64_t{1} << (is_at_constant() ? 60 : 29);
  if (displacement < -limit || displacement > limit || std::abs(moved_) > limit) return std::nullopt;
  return ByteRange{moved_ + displacement, moved_ + displacement + access.size};
}

void RecentData::start_at(const Instruction& instruction, const x86::Access& access) {
  forget();
  registers_ = registers_of(*instruction.shape, access);
}

void RecentData::forget() {
  registers_.reset();
  touched_.reset();
  covered_.reset();
  moved_ = 0;
}

bool RecentData::pass(const Fragment& fragment, const Instruction& instruction) {
  if (!registers_) return false;
  if ((instruction.shape->registers_written & (bit(registers_->base) | bit(registers_->index))) == 0) return true;
  const std::optional<int64_t> change = is_on_stack() ? stack_change(fragment, instruction) : std::nullopt;
  if (change) {
    moved_ += *change;
  } else {
    forget();
  }
  return change.has_value();
}

void RecentData::touch(ByteRange bytes) {
  if (covers(bytes)) return;
  if (bytes.size() > reach_) return forget();
  const bool keeps_others = is_apart(bytes);
  const bool adjoins = keeps_others && covered_->gap_to(bytes) < line_bytes_;
  touched_ = keeps_others ? touched_->with(bytes) : bytes;
  covered_ = adjoins ? covered_->with(bytes) : bytes;
}

}  // namespace whittle::engine
