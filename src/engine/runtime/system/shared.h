#pragma once

#include <cstddef>
#include <utility>

namespace whittle::engine {

/// A pointer whose copies own their object together. `std::shared_ptr` would bring the library's exceptions into the
/// runtime. The count is not atomic, so all copies must be made and destroyed under one lock.
template <typename Value>
class Shared {
 public:
  Shared(std::nullptr_t = nullptr) {}
  explicit Shared(Value content) : box_(new Box{std::move(content)}) {}
  Shared(const Shared& other) : box_(other.box_) {
    if (box_ != nullptr) ++box_->owners;
  }
  Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Shared() {
    if (box_ != nullptr && --box_->owners == 0) delete box_;
  }

  [[nodiscard]] Value* get() const { return box_ == nullptr ? nullptr : &box_->content; }
  Value* operator->() const { return &box_->content; }
  Value& operator*() const { return box_->content; }
  bool operator==(std::nullptr_t) const { return box_ == nullptr; }

 private:
  struct Box {
    Value content;
    size_t owners = 1;
  };
  Box* box_ = nullptr;
};

}  // namespace whittle::engine
