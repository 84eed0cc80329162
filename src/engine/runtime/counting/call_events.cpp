// The part of Meter that works the call cache.

#include "engine/models/call_cache.h"
#include "engine/runtime/counting/meter.h"
#include "engine/translate/call_event.h"

namespace whittle::engine {

/// Gives the cache what translated code has done to the slots, and the slots what the cache has done.
class Meter::OpenCallCache {
 public:
  explicit OpenCallCache(Meter& meter, int32_t not_yet_counted = 0) : meter_(meter), cache_(*meter.call_cache_) {
    cache_.resume(reinterpret_cast<models::CachedFrame*>(meter.slot(SLOT_CALL_FRAME)),
                  reinterpret_cast<uint32_t*>(meter.slot(SLOT_CALL_GUESS)),
                  meter.slot(SLOT_RUNNING_TOTAL) + not_yet_counted, meter.is_counted_);
  }
  ~OpenCallCache() {
    const models::CallCache::Handles handles = cache_.handles();
    meter_.slot(SLOT_CALL_FRAME) = static_cast<int64_t>(as_word(handles.top));
    meter_.slot(SLOT_CALL_GUESS) = static_cast<int64_t>(as_word(handles.guess));
    meter_.slot(SLOT_CACHED_CALLS) = static_cast<int64_t>(as_word(handles.calls));
    // Translated code adds this to a bucket's number and scales the sum, which spares it a register or a shift.
    meter_.slot(SLOT_CALL_TABLE) = static_cast<int64_t>(as_word(handles.table) / sizeof(Address));
    meter_.slot(SLOT_CALL_TABLE_MASK) = handles.table_mask;
  }
  OpenCallCache(const OpenCallCache&) = delete;
  OpenCallCache& operator=(const OpenCallCache&) = delete;

  models::CallCache* operator->() const { return &cache_; }

 private:
  Meter& meter_;
  models::CallCache& cache_;
};

void Meter::restart_call_cache() { OpenCallCache(*this)->start_again(slot(SLOT_RUNNING_TOTAL)); }

void Meter::hand_over_calls() { OpenCallCache(*this)->hand_over(); }

void Meter::settle_call_paths() {
  if (call_cache_ != nullptr) OpenCallCache(*this)->fold_all();
  if (models::CallTree* calls = current_call_tree()) calls->settle();
}

void Meter::charge_call_path(Event event, int64_t cost) {
  if (!is_counted_) return;
  if (call_cache_ == nullptr) return current_call_tree()->charge(event, cost);
  OpenCallCache(*this)->charge(event, cost);
}

void Meter::follow(const CallEvent& event, Address stack_pointer) {
  using Kind = CallEvent::Kind;
  const OpenCallCache cache(*this, event.not_yet_counted);
  const models::Call call{stack_pointer, event.function, static_cast<uint32_t>(slot(SLOT_CALL_SITE)),
                          event.kind == Kind::stub_entered};
  switch (event.kind) {
    case Kind::function_entered:
    case Kind::stub_entered:
      return cache->enter(call);
    case Kind::returned:
      return cache->leave(stack_pointer);
    case Kind::repeated:
    case Kind::repeated_short:
      if (is_counted_) {
        const int64_t left = slot(SLOT_TRACE_SPILL);
        cache->charge("Rep"_event, slot(SLOT_REPEATS) - (event.kind == Kind::repeated ? left : left & UINT32_MAX));
      }
      return;
    case Kind::stack_loaded:
      cache->load_stack_pointer(stack_pointer);
      break;
    case Kind::changer_entered:
      cache->hand_over().enter_stack_changer(call, is_counted_);
      break;
    case Kind::changer_left:
      cache->hand_over().leave_stack_changer(stack_pointer);
      break;
  }
  cache->take_base();
  if (event.then_returns) cache->leave(stack_pointer);
}

}  // namespace whittle::engine
