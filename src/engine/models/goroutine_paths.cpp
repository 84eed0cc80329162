// The part of CallTree that is only for Go, where nothing about a stack is guessed.
//
// A function that calls something on another stack is *pinned* while it does: its frame is given a stack pointer above
// all others, so that it outlasts its callees wherever their stack lies.

#include <algorithm>
#include <utility>

#include "engine/models/call_tree.h"

namespace whittle::models {

// ---- Pins ----

void CallTree::pin() { pins_.push_back({depth(), std::exchange(top_->stack_pointer, above_all)}); }

void CallTree::unpin() {
  const Pin last = pins_.back();
  pins_.pop_back();
  while (depth() > last.depth) pop();
  top_->stack_pointer = last.stack_pointer;
}

Address CallTree::innermost_stack_pointer() const {
  return !pins_.empty() && pins_.back().depth == depth() ? pins_.back().stack_pointer : top_->stack_pointer;
}

void CallTree::enter_stack_changer(const Call& call, bool counted) {
  // After a signal the same call may be announced again.
  if (top_->function == call.function && innermost_stack_pointer() == call.stack_pointer && !pins_.empty()) unpin();
  enter(call, counted);
  pin();
}

// The goroutine's stack may have moved meanwhile, if it was the collector or a callback from C that ran.
void CallTree::leave_stack_changer(Address stack_pointer) {
  if (pins_.empty()) return;
  unpin();
  const uint64_t moved = stack_pointer - top_->stack_pointer;
  for (Frame* frame = top_; moved != 0 && frame->stack_pointer != above_all; --frame) frame->stack_pointer += moved;
}

// ---- Paths ----

void CallTree::Path::move_stack(Address old_bottom, Address old_top, Address new_top) {
  const auto move = [&](Address& place) {
    if (place >= old_bottom && place < old_top) place = new_top - (old_top - place);
  };
  for (size_t each = 1; each <= depth_; ++each) move(frames_[each].stack_pointer);
  for (Pin& each : pins_) move(each.stack_pointer);
}

void CallTree::start_empty_path() {
  frames_ = std::move(spare_frames_);
  if (frames_.empty()) frames_.resize(first_frames);
  frames_.front() = {above_all, {root_}};
  top_ = frames_.data();
  open_calls_.clear();
  pins_.clear();
  is_in_go_ = true;
}

CallTree::Path CallTree::set_path_aside() {
  settle(open_calls_);
  Path path;
  path.depth_ = depth();
  path.frames_ = std::move(frames_);
  path.open_calls_ = std::move(open_calls_);
  path.pins_ = std::move(pins_);
  path.root_ = root_;
  path.is_in_go_ = is_in_go_;
  start_empty_path();
  return path;
}

void CallTree::open_again(std::span<const Frame> frames, std::span<const Pin> pins) {
  for (size_t each = 1; each < frames.size(); ++each) {
    const Frame& frame = frames[each];
    const bool is_pinned = !pins.empty() && pins.front().depth == each;
    enter({is_pinned ? pins.front().stack_pointer : frame.stack_pointer, frame.function, frame.site, frame.is_plt_stub},
          false);
    if (!is_pinned) continue;
    pin();
    pins = pins.subspan(1);
  }
}

void CallTree::take_path_up(Path path) {
  settle(open_calls_);
  spare_frames_ = std::move(frames_);
  if (path.root_ == root_) {
    frames_ = std::move(path.frames_);
    top_ = &frames_[path.depth_];
    open_calls_ = std::move(path.open_calls_);
    pins_ = std::move(path.pins_);
    restart_sums();
  } else {
    // Each thread has nodes of its own.
    start_empty_path();
    if (!path.frames_.empty()) open_again(std::span(path.frames_).first(path.depth_ + 1), path.pins_);
  }
  is_in_go_ = path.is_in_go_;
}

void CallTree::unwind_goroutine(Address stack_bottom, Address stack_pointer) {
  const auto is_passed = [&](const Pin& each) {
    return each.stack_pointer >= stack_bottom && each.stack_pointer < stack_pointer;
  };
  while (std::ranges::any_of(pins_, is_passed)) unpin();
  leave(stack_pointer - 1);
}

}  // namespace whittle::models
