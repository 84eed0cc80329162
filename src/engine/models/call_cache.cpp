#include "engine/models/call_cache.h"

#include <algorithm>

namespace whittle::models {
namespace {

using protocol::no_number;

constexpr uint32_t end_of_list = 0;
constexpr uint32_t base_call = 1;
constexpr uint32_t first_call = 2;
constexpr uint32_t least_buckets = 1U << 12;
constexpr uint32_t most_buckets = 1U << 18;
constexpr int32_t calls_between_visits = 1 << 12;

/// No key that translated code works out has this bit. An inner run has it, since it depends on more than its context.
constexpr uint64_t always_misses = uint64_t{1} << 63;

// From its lowest bit, a context has room to add a site, then a node, whether it is counted, and the length of the
// chain of jumps that ends in it. The base has a chain of 0, since only the tree knows its real one.
constexpr unsigned node_shift = 25;
constexpr unsigned counted_shift = 50;
constexpr unsigned chain_shift = 51;
constexpr uint32_t longest_chain = 1U << 10;
static_assert(2 * protocol::max_places == 1U << node_shift &&
              protocol::max_call_nodes == 1U << (counted_shift - node_shift));

/// Only the low half of a key is hashed, so the room for the site starts with a hash of the rest.
constexpr uint64_t context_of(uint32_t node, bool is_counted, uint32_t chain) {
  const uint64_t bits =
      uint64_t{chain} << chain_shift | uint64_t{is_counted} << counted_shift | uint64_t{node} << node_shift;
  return bits | ((bits >> node_shift) * 0x9e37'79b9'7f4a'7c15) >> 40;
}
constexpr uint32_t chain_of(const CachedCall& call) { return static_cast<uint32_t>(call.context >> chain_shift); }

}  // namespace

CallCache::CallCache(CallTree& tree, ModelMemory& memory, uint32_t capacity)
    : tree_(tree),
      capacity_(capacity),
      calls_(memory.take<CachedCall>(capacity)),
      origins_(memory.take<Origin>(capacity)),
      frames_(memory.take<CachedFrame>(capacity)),
      table_(memory.take<CachedCall*>(most_buckets)) {
  calls_[end_of_list].key = UINT64_MAX;
  frames_[0] = {&calls_[end_of_list], Address::null};
  start_again(0);
}

void CallCache::start_again(uint64_t running_total) {
  top_ = frames_;
  charged_ = started_at_ = fold_due_at_ = running_total;
  empty(least_buckets);
}

// ---- The open path ----

template <typename Visitor>
bool CallCache::visit_path(Address next_entry, Visitor visit) const {
  for (const CachedFrame* frame = top_; frame > base(); next_entry = (frame--)->stack_pointer) {
    const bool is_hidden = frame->call->is_plt_stub && frame->stack_pointer == next_entry;
    if (!is_hidden && visit(*frame->call)) return true;
  }
  return false;
}

size_t CallCache::frames_since(uint32_t function, size_t most) const {
  size_t frames = 0;
  const auto ends_search = [&](const CachedCall& call) { return call.function == function || ++frames == most; };
  return visit_path(entering_, ends_search) ? frames : frames + tree_.frames_since(function, most - frames);
}

/// For a function that is about to be entered.
uint32_t CallCache::outer_other_calls(uint32_t cycle_length) const {
  uint32_t left = cycle_length;
  uint32_t other_calls = no_number;
  const auto ends_search = [&](const CachedCall& call) {
    other_calls = call.other_calls;
    return --left == 0;
  };
  return visit_path(entering_, ends_search) ? other_calls : tree_.outer_other_calls(left);
}

CallTree& CallCache::hand_over() {
  tree_.charge("Ir"_event, is_counted_ ? static_cast<int64_t>(now_ - charged_) : 0);
  charged_ = now_;
  for (const CachedFrame* frame = base() + 1; frame <= top_; ++frame) {
    CachedCall& call = *frame->call;
    call.left_at = now_;
    if (call.is_plt_stub && frame != top_ && !frame[1].call->has_return_address) continue;
    tree_.push({frame->stack_pointer, call.function, origin_of(call).site, call.is_plt_stub}, callee_of(call));
  }
  top_ = frames_;
  return tree_;
}

void CallCache::take_base() {
  if (top_ != frames_) return;
  CachedCall& call = calls_[base_call];
  origin_of(call).node = tree_.top_node();
  call.context = context_of(tree_.top_node(), is_counted_, 0);
  *++top_ = {&call, tree_.top_stack_pointer()};
}

// ---- Events ----

void CallCache::enter(const Call& call) {
  fold_if_due();
  // An event adds at most one cached call.
  if (used_ == capacity_) {
    fold_all();
    empty(bucket_count());
  }
  take_base();
  if (top_->stack_pointer < call.stack_pointer) leave(call.stack_pointer - 1);
  Call shortened = call;
  if (top_->stack_pointer == call.stack_pointer) {
    if (is_in_trees_chain(call.stack_pointer)) {
      hand_over().enter(call, is_counted_);
      return take_base();
    }
    shortened.site = shorten_jump_chain(call);
  }
  open(find(shortened), call.stack_pointer);
}

void CallCache::leave(Address stack_pointer) {
  while (top_ > base() && top_->stack_pointer <= stack_pointer) close_top();
  if (top_->stack_pointer > stack_pointer) return;
  hand_over().leave(stack_pointer);
  take_base();
}

void CallCache::load_stack_pointer(Address stack_pointer) {
  // The function has only given up its own frame.
  if (top_ != frames_ && top_->stack_pointer == stack_pointer) return;
  hand_over().load_stack_pointer(stack_pointer);
  take_base();
}

void CallCache::charge(Event event, int64_t cost) {
  // Handing over makes each of the frames' returns miss, which is worth it only to spare a long walk every time.
  constexpr ptrdiff_t most_frames = 32;
  fold_if_due();
  if (top_ <= base() || top_ - base() > most_frames) {
    hand_over().charge(event, cost);
    return take_base();
  }
  tree_.charge_callee(origin_of(*top_->call).node, event, cost);
  visit_path(Address::null, [&](const CachedCall& call) {
    if (call.other_calls != no_number) tree_.add_cost(call.other_calls, event, cost);
    if (call.outer_other_calls != no_number) tree_.add_cost(origin_of(call).inner_runs, event, cost);
    return false;
  });
}

// ---- Entering ----

bool CallCache::is_in_trees_chain(Address stack_pointer) const {
  return base()->stack_pointer == stack_pointer || chain_of(*top_->call) == longest_chain;
}

/// As the tree's function of this name, except that it may leave a stub to be hidden. Returns the site for the key.
uint32_t CallCache::shorten_jump_chain(const Call& call) {
  const CachedFrame* first_ended = nullptr;
  for (const CachedFrame* frame = top_; frame->stack_pointer == call.stack_pointer; --frame) {
    if (!frame->call->is_plt_stub && frame->call->function == call.function) first_ended = frame;
  }
  if (first_ended == nullptr) {
    // Stubs that led to each other in a circle could pile up, and folding has no way to correct a stub's inner runs.
    const bool must_end = top_->call->is_plt_stub && (call.is_plt_stub || top_->call->cycle_length != 0);
    if (!must_end) return call.site;
    first_ended = top_;
  }
  if (first_ended[-1].call->is_plt_stub && first_ended[-1].stack_pointer == call.stack_pointer) --first_ended;
  const uint32_t site = origin_of(*first_ended->call).site;
  while (top_ >= first_ended) close_top();
  return site;
}

CachedCall& CallCache::find(const Call& call) {
  entering_ = call.stack_pointer;
  const uint64_t key = CachedCall::key_of(top_->call->context, call.site, call.stack_pointer < top_->stack_pointer);
  CachedCall*& bucket = bucket_of(key, call.function);
  const CachedCall* similar = nullptr;
  uint32_t outer = no_number;
  CachedCall* previous = nullptr;
  for (CachedCall* each = bucket; each != calls_; previous = each, each = &calls_[each->next]) {
    if ((each->key & ~always_misses) != key || each->function != call.function) continue;
    if (similar == nullptr && each->cycle_length != 0) outer = outer_other_calls(each->cycle_length);
    similar = each;
    if (each->outer_other_calls != outer) continue;
    if (previous == nullptr) return *each;
    previous->next = each->next;
    put_first(*each);
    collisions_ += previous->key != each->key ? 1 : 0;
    if (collisions_ >= bucket_count()) grow_table();
    return *each;
  }

  CachedCall& added = similar == nullptr ? add(key, call) : add_copy(*similar);
  if (added.cycle_length != 0) {
    added.key |= always_misses;
    set_outer_other_calls(added, similar == nullptr ? outer_other_calls(added.cycle_length) : outer);
  }
  put_first(added);
  if (4 * used_ > bucket_count()) grow_table();
  return added;
}

CachedCall& CallCache::add(uint64_t key, const Call& call) {
  const CachedCall& from = *top_->call;
  const bool is_jump = top_->stack_pointer == call.stack_pointer;
  const bool hides_stub = is_jump && from.is_plt_stub;
  const uint32_t site = hides_stub ? origin_of(from).site : call.site;
  const uint32_t parent = origin_of(hides_stub ? *top_[-1].call : from).node;
  const uint32_t chain = is_jump ? chain_of(from) + (hides_stub ? 0 : 1) : 1;
  const CallTree::Callee callee = tree_.find_callee({parent, call.function, site}, *this);
  // What a stub jumps to gets the stub's site, so the context must tell that too.
  const uint32_t identity = call.is_plt_stub && callee.other_calls != no_number ? callee.other_calls : callee.node;

  origins_[used_] = {site, callee.node, no_number, origin_of(from).node, hides_stub ? from.other_calls : no_number};
  return calls_[used_++] = {.key = key,
                            .context = context_of(identity, is_counted_, chain),
                            .function = call.function,
                            .calls_left = calls_between_visits,
                            .has_return_address = !is_jump,
                            .is_plt_stub = call.is_plt_stub,
                            .is_counted = is_counted_,
                            .cycle_length = static_cast<uint8_t>(callee.cycle_length),
                            .other_calls = callee.other_calls,
                            .outer_other_calls = no_number};
}

CachedCall& CallCache::add_copy(const CachedCall& original) {
  origins_[used_] = origin_of(original);
  CachedCall& copy = calls_[used_++] = original;
  copy.cost = copy.left_at = 0;
  copy.calls_left = calls_between_visits;
  return copy;
}

void CallCache::set_outer_other_calls(CachedCall& call, uint32_t other_calls) {
  call.outer_other_calls = other_calls;
  origin_of(call).inner_runs = other_calls == no_number ? no_number : tree_.inner_runs_of(other_calls);
}

void CallCache::open(CachedCall& call, Address stack_pointer) {
  if (call.calls_left <= 1) fold_calls(call);
  --call.calls_left;
  call.cost += call.left_at - now_;
  *++top_ = {&call, stack_pointer};
  guess_ = &call.after_entry;
}

void CallCache::close_top() {
  CachedCall* const call = (top_--)->call;
  call->left_at = now_;
  guess_ = &call->after_return;
}

// ---- The table ----

void CallCache::put_first(CachedCall& call) {
  CachedCall*& bucket = bucket_of(call.key, call.function);
  call.next = static_cast<uint32_t>(bucket - calls_);
  bucket = &call;
}

void CallCache::resize_table(uint32_t size) {
  table_mask_ = size - 1;
  collisions_ = 0;
  std::fill_n(table_, size, &calls_[end_of_list]);
  for (uint32_t each = first_call; each < used_; ++each) put_first(calls_[each]);
}

void CallCache::grow_table() {
  if (bucket_count() < most_buckets) resize_table(2 * bucket_count());
}

void CallCache::empty(uint32_t buckets) {
  used_ = first_call;
  // No guess may lead to a call that is gone.
  guess_ = &calls_[base_call].after_return;
  *guess_ = 0;
  resize_table(buckets);
}

// ---- Folding ----

/// A call that takes `calls_left` below 1 misses, and is counted afresh.
void CallCache::fold_calls(CachedCall& call) {
  if (call.is_counted) tree_.count_call(callee_of(call), calls_between_visits - std::max(call.calls_left, 1));
  call.calls_left = calls_between_visits;
}

bool CallCache::fold(CachedCall& call) {
  const auto cost = static_cast<int64_t>(call.cost + call.left_at);
  if (cost == 0 && call.calls_left == calls_between_visits) return false;
  fold_calls(call);
  call.cost = call.left_at = 0;
  if (!call.is_counted) return true;
  const Origin& origin = origin_of(call);
  const auto add_to = [&](uint32_t node, int64_t amount) {
    if (node != no_number) tree_.add_cost(node, "Ir"_event, amount);
  };
  for (const uint32_t node : {origin.node, call.other_calls, origin.inner_runs}) add_to(node, cost);
  for (const uint32_t node : {origin.payer, origin.stubs_other_calls}) add_to(node, -cost);
  return true;
}

uint32_t CallCache::fold_all() {
  hand_over();
  uint32_t in_use = 0;
  for (uint32_t each = first_call; each < used_; ++each) in_use += fold(calls_[each]) ? 1 : 0;

  // The wait is long enough to make folding cheap, but no more than a small share of the run so far.
  constexpr uint64_t least_wait = 1U << 18;
  constexpr uint64_t wait_for_each_call = 1U << 12;
  fold_due_at_ = now_ + std::max(least_wait, std::min(used_ * wait_for_each_call, (now_ - started_at_) / 16));
  return in_use;
}

/// The profile of a process that is killed, or that outlives the command, has only what has been folded.
void CallCache::fold_if_due() {
  if (static_cast<int64_t>(now_ - fold_due_at_) <= 0) return;
  // The few calls of a hot loop would lie scattered among all those of the program's start, each on its own page.
  if (const uint32_t in_use = fold_all(); used_ > least_buckets / 4 && in_use < used_ / 4) empty(least_buckets);
}

}  // namespace whittle::models
