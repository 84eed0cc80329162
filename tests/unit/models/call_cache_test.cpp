#include "engine/models/call_cache.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "unit/models/heap_memory.h"

namespace whittle::models {
namespace {

/// A tree that is told of every event.
class Direct {
 public:
  explicit Direct(const CallNodeStore& nodes) : tree_(nodes) {}

  void run(int64_t instructions) { charge("Ir"_event, instructions); }
  void charge(Event event, int64_t cost) { tree_.charge(event, is_counted_ ? cost : 0); }
  void enter(const Call& call) { tree_.enter(call, is_counted_); }
  void leave(Address stack_pointer) { tree_.leave(stack_pointer); }
  void load_stack_pointer(Address stack_pointer) { tree_.load_stack_pointer(stack_pointer); }
  void toggle_counting() { is_counted_ = !is_counted_; }
  void settle() { tree_.settle(); }

 private:
  CallTree tree_;
  bool is_counted_ = true;
};

/// A tree behind a cache. This does what call_cache_layout.h says of translated code.
class Cached {
 public:
  Cached(const CallNodeStore& nodes, uint32_t capacity) : tree_(nodes), cache_(tree_, memory_, capacity) {}

  void run(int64_t instructions) { now_ += instructions; }
  void charge(Event event, int64_t cost) {
    if (is_counted_) out_of_line([&] { cache_.charge(event, cost); });
  }
  void enter(const Call& call) {
    CachedCall* const found = look_up(call);
    if (found == nullptr) return out_of_line([&] { cache_.enter(call); });
    *++handles_.top = {found, call.stack_pointer};
    handles_.guess = &found->after_entry;
    found->cost += found->left_at - now_;
    ++hits;
  }
  void leave(Address stack_pointer) {
    while (handles_.top->stack_pointer == stack_pointer) {
      CachedCall* const call = (handles_.top--)->call;
      call->left_at = now_;
      handles_.guess = &call->after_return;
      if (call->has_return_address) return;
    }
    out_of_line([&] { cache_.leave(stack_pointer); });
  }
  void load_stack_pointer(Address stack_pointer) {
    out_of_line([&] { cache_.load_stack_pointer(stack_pointer); });
  }
  void toggle_counting() {
    out_of_line([&] { cache_.hand_over(); });
    is_counted_ = !is_counted_;
  }
  void settle() {
    out_of_line([&] { cache_.fold_all(); });
    tree_.settle();
  }

  int hits = 0;

 private:
  [[nodiscard]] CachedCall* look_up(const Call& call) const {
    const CachedFrame& top = *handles_.top;
    if (call.stack_pointer > top.stack_pointer) return nullptr;
    const uint64_t key = CachedCall::key_of(top.call->context, call.site, call.stack_pointer < top.stack_pointer);
    const auto is_wanted = [&](const CachedCall* each) { return each->key == key && each->function == call.function; };
    CachedCall* found = handles_.calls + (*handles_.guess / sizeof(CachedCall));
    if (!is_wanted(found)) {
      found = handles_.table[CachedCall::hash_of(key, call.function) & handles_.table_mask];
      if (!is_wanted(found)) return nullptr;
      *handles_.guess = static_cast<uint32_t>((found - handles_.calls) * sizeof(CachedCall));
    }
    return --found->calls_left > 0 ? found : nullptr;
  }
  void out_of_line(const auto& action) {
    cache_.resume(handles_.top, handles_.guess, now_, is_counted_);
    action();
    handles_ = cache_.handles();
  }

  HeapMemory memory_;
  CallTree tree_;
  CallCache cache_;
  CallCache::Handles handles_ = cache_.handles();
  uint64_t now_ = 0;
  bool is_counted_ = true;
};

/// What a random program is made of. The rates are of 1,000 steps.
struct Mix {
  uint32_t functions;
  size_t deepest;
  unsigned jumps;
  unsigned oddities;
  int steps;
};

void run_random_program(auto& thread, unsigned seed, const Mix& mix) {
  std::mt19937 random(seed);
  std::array<size_t, 2> depths{};
  size_t running = 0;
  const auto entry = [&] { return Address{((running + 1) << 30) - (depths[running] * 64)}; };
  const auto enter = [&] {
    const auto function = static_cast<uint32_t>(1 + (random() % mix.functions));
    thread.enter({entry(), function, static_cast<uint32_t>(50 + (random() % 2)), function % 3 == 0});
  };
  const auto do_something_odd = [&] {
    const unsigned choice = random() % 4;
    if (choice == 0) return thread.toggle_counting();
    if (choice == 1) return thread.charge("Sys"_event, 1);
    if (choice == 2) running = random() % depths.size();
    if (choice == 3) depths[running] = 1 + (random() % depths[running]);
    thread.load_stack_pointer(entry() - 16);
  };
  for (int step = 0; step < mix.steps; ++step) {
    const unsigned choice = depths[running] == 0 ? UINT_MAX : random() % 1000;
    if (choice < mix.jumps) {
      enter();
    } else if (choice < mix.jumps + mix.oddities) {
      do_something_odd();
    } else if (depths[running] == mix.deepest || (depths[running] > 1 && choice % 2 == 0)) {
      thread.leave(entry());
      --depths[running];
    } else {
      ++depths[running];
      enter();
    }
    thread.run(static_cast<int64_t>(1 + (random() % 100)));
  }
  thread.settle();
}

/// All that a profile gets from each node, by its path. Nodes that say nothing are left out.
std::map<std::vector<uint32_t>, std::vector<int64_t>> contents_of(const HeapNodes& nodes) {
  std::vector<std::vector<uint32_t>> paths;
  std::map<std::vector<uint32_t>, std::vector<int64_t>> contents;
  for (uint32_t number = 0; number < nodes.count; ++number) {
    const protocol::CallNode& node = nodes.store[number];
    paths.push_back(number == 0 ? std::vector<uint32_t>() : paths.at(node.parent));
    paths.back().insert(paths.back().end(), {node.function, node.only_site, node.call_site, node.cycle_length});
    const int64_t* const costs = nodes.store.costs(number);
    const std::vector<int64_t> figures{static_cast<int64_t>(node.calls), costs[index("Ir"_event)],
                                       costs[index("Sys"_event)]};
    if (figures != std::vector<int64_t>(figures.size())) contents[paths.back()] = figures;
  }
  return contents;
}

/// Returns how many calls the cache has found by itself.
int expect_same_tree(unsigned seed, const Mix& mix, uint32_t capacity) {
  HeapNodes direct_nodes;
  HeapNodes cached_nodes;
  direct_nodes.objects[2] = cached_nodes.objects[2] = 1;
  Direct direct(direct_nodes.store);
  Cached cached(cached_nodes.store, capacity);
  run_random_program(direct, seed, mix);
  run_random_program(cached, seed, mix);
  EXPECT_TRUE(contents_of(direct_nodes) == contents_of(cached_nodes)) << "seed " << seed << ", capacity " << capacity;
  return cached.hits;
}

TEST(CallCache, GivesTheTreeThatEveryEventWouldGive) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    const Mix mix{.functions = 2 + (seed % 6),
                  .deepest = 3 + (seed % 5),
                  .jumps = seed % 4 * 100,
                  .oddities = seed % 3 * 20,
                  .steps = 2000};
    expect_same_tree(seed, mix, seed % 8 < 2 ? 8 + seed : 1024);
  }
}

TEST(CallCache, KeepsCountOfCallsThatRepeatVeryOften) {
  const Mix mix{.functions = 3, .deepest = 2, .jumps = 50, .oddities = 0, .steps = 200'000};
  EXPECT_GT(expect_same_tree(1, mix, 1024), mix.steps / 10);
}

}  // namespace
}  // namespace whittle::models
