#pragma once

// What decides whether a thread's counts are kept, and under which name. metering/ acts on it.

#include <map>
#include <string>
#include <vector>

#include "engine/protocol/settings.h"
#include "engine/runtime/arena/log_writer.h"
#include "engine/runtime/memory/layout.h"

namespace whittle::engine {

/// The regions that an address space has seen. One name within two different regions makes two.
class RegionTable : public KeptByFork, public EndedByExec {
 public:
  static constexpr size_t max_name_bytes = 256;

  explicit RegionTable(LogWriter& log) : log_(log) {}

  /// A region inside one of its own name is that one again, so recursion makes no new regions.
  uint32_t number_for(uint32_t parent, const std::string& name);
  [[nodiscard]] const std::string& name(uint32_t region) const { return regions_[region].name; }

 private:
  struct Row {
    uint32_t parent;
    std::string name;
    std::string path;  ///< "outer/inner".
  };

  LogWriter& log_;
  std::vector<Row> regions_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> numbers_;
};

struct OpenRegion {
  /// For a region that `whittle.h` opened, and will close.
  static constexpr Address ends_by_request = Address::null;
  /// For a function whose return this task will never see: it was called in the parent, or before an exec.
  static constexpr Address never_ends{UINT64_MAX};

  uint32_t region = protocol::no_number;
  /// The `--region` that this is or is within, as an offset in `Settings::regions`.
  uint32_t choice = protocol::no_number;
  Address stack_pointer = ends_by_request;  ///< At the function's entry, or one of the above.

  // The rest is only for a function's region.
  Address return_address{};
  Address lowest_call{};      ///< The lowest stack pointer at which the function is known to have called itself.
  bool is_suspended = false;  ///< The thread was last seen to switch to another stack.
  uint64_t depth = 0;         ///< Only on a goroutine's stack, which moves: how far below its top the call is.

  [[nodiscard]] bool is_call() const { return stack_pointer != ends_by_request && stack_pointer != never_ends; }
  [[nodiscard]] bool is_goroutines_call() const { return is_call() && depth != 0; }
};

/// Calls of functions that `--region` names, whose return would prove a guess wrong: they were taken to have been
/// unwound or to be recursion, or they are in a coroutine, which another thread could resume.
struct CallsInDoubt : KeptByFork, EndedByExec {
  struct Call {
    Address return_address;
    uint32_t recursion_within = protocol::no_number;  ///< It is expected to return while this region is open.
  };
  std::map<Address, Call> by_stack_pointer;  ///< At the function's entry.
};

struct ThreadRegions : KeptByFork {
  std::vector<OpenRegion> open;  ///< The outermost first.
  bool collecting = true;        ///< What Callgrind's request toggles.
  bool new_threads_collect = true;
  bool has_own_timer = false;  ///< Under a harness. It runs while the thread is `collecting`.
  uint32_t choice_before_exec = protocol::no_number;
  Address stack_top = layout::stack_top;  ///< Of the stack on which the thread began.

  [[nodiscard]] OpenRegion innermost() const { return open.empty() ? OpenRegion{} : open.back(); }

  /// A new thread is outside every region. A child of `vfork` is inside its parent's.
  void inherit(const ThreadRegions& parent, const Clone& clone);
  void carry_over(ExecArchive& archive);
};

struct ProcessCounting {
  bool selected = true;  ///< False where `--process` names another.
  bool started = true;
  uint32_t phase = 0;
  bool borrows_phase = false;  ///< A child that shares its parent's memory counts in its parent's phase.
  uint32_t dumps = 0;
  bool has_counted = false;  ///< Some thread may have, in this phase.
  /// The benchmark that a harness is counting. A child that starts meanwhile belongs to it.
  protocol::CaseName case_name{};
  uint32_t started_in = protocol::no_number;  ///< For such a child and its own, the harness's phase at that time.
  bool malloc_has_key = false;                ///< glibc has drawn the one random word that no count depends on.

  /// A phase's banks must all be in one space, so a child with a space of its own starts a new one.
  void after_fork(const Clone& clone);
  void carry_over(ExecArchive& archive) { archive.carry(started, case_name, started_in); }
};

}  // namespace whittle::engine
