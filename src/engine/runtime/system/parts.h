#pragma once

// All of the runtime's state belongs to a Space, a Process or a Thread, and each of those is nothing but a list of
// parts. Every part says for itself what becomes of it when the program makes a child or replaces itself:
//
//   after_fork(clone)       The part is a copy, in a new process. It drops whatever belonged to the parent alone.
//   inherit(parent, clone)  Only for parts of a Thread. The part is new, in a task that shares its parent's memory.
//   carry_over(archive)     An exec starts a new runtime. The part names what that one must be told.
//
// A part for which nothing needs doing says so by its base class. One that does neither does not compile, and nor does
// an owner with a member that its list lacks.

#include <sched.h>

#include <cstring>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "base/address.h"
#include "base/invariant.h"

namespace whittle::engine {

/// What the parts are told of a new task.
struct Clone {
  uint64_t flags = 0;
  Address stack = Address::null;  ///< Null where it goes on with its parent's stack pointer.
  uint32_t space = 0;             ///< The number of its address space, if that is a new one.
  // These two are set only in a hermetic run.
  int32_t virtual_id = 0;
  uint64_t random_state = 0;
  // These two are set only where tasks take turns.
  uint32_t seat = 0;
  Address id_to_clear{};

  [[nodiscard]] bool has(uint64_t flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool shares_memory() const { return has(CLONE_VM); }
  [[nodiscard]] bool is_thread() const { return has(CLONE_THREAD); }
};

/// Saves state before an exec, or restores it afterwards. One function of a part does both, so they cannot disagree.
class ExecArchive {
 public:
  ExecArchive() = default;
  explicit ExecArchive(std::string saved) : bytes_(std::move(saved)), is_restoring_(true) {}

  [[nodiscard]] bool is_restoring() const { return is_restoring_; }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  template <typename... Values>
  void carry(Values&... values) {
    static_assert((std::is_trivially_copyable_v<Values> && ...) && (!std::is_pointer_v<Values> && ...));
    (carry_bytes(&values, sizeof values), ...);
  }
  template <typename Element>
  void carry_all(std::vector<Element>& elements) {
    static_assert(std::is_trivially_copyable_v<Element>);
    size_t count = elements.size();
    carry(count);
    elements.resize(count);
    if (count != 0) carry_bytes(elements.data(), count * sizeof(Element));
  }

 private:
  void carry_bytes(void* place, size_t size) {
    if (!is_restoring_) {
      bytes_.append(static_cast<const char*>(place), size);
      return;
    }
    if (size > bytes_.size() - restored_) invariant_broken("an exec left too little state");
    std::memcpy(place, bytes_.data() + restored_, size);
    restored_ += size;
  }

  std::string bytes_;
  size_t restored_ = 0;
  bool is_restoring_ = false;
};

struct KeptByFork {
  void after_fork(const Clone& /*clone*/) {}
};
struct NotInherited {
  void inherit(const NotInherited& /*parent*/, const Clone& /*clone*/) {}
};
struct EndedByExec {
  void carry_over(ExecArchive& /*archive*/) {}
};

/// Lists an owner's parts, in the order of their declarations. The binding compiles only if it names every member.
#define WHITTLE_PARTS(...)        \
  auto parts() {                  \
    auto& [__VA_ARGS__] = *this;  \
    return std::tie(__VA_ARGS__); \
  }

template <typename Owner>
void tell_parts_of_fork(Owner& owner, const Clone& clone) {
  std::apply([&](auto&... part) { (part.after_fork(clone), ...); }, owner.parts());
}

template <typename Owner>
void carry_parts_over(Owner& owner, ExecArchive& archive) {
  std::apply([&](auto&... part) { (part.carry_over(archive), ...); }, owner.parts());
}

template <typename Owner>
void inherit_parts(Owner& child, Owner& parent, const Clone& clone) {
  std::apply(
      [&](auto&... part) {
        std::apply([&](const auto&... parents_part) { (part.inherit(parents_part, clone), ...); }, parent.parts());
      },
      child.parts());
}

}  // namespace whittle::engine
