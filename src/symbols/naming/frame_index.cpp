#include "symbols/naming/frame_index.h"

#include <bit>

namespace whittle {

void FrameIndex::restart(size_t expected) {
  first_ = frames_.size();
  earlier_.clear();
  earlier_.reserve(expected);
  link_all(std::bit_ceil(expected));
}

Index FrameIndex::find_or_add(const Frame& frame) {
  Index& bucket = bucket_of(frame);
  for (Index row = bucket; row != no_index; row = earlier_[row - first_]) {
    if (frames_[row] == frame) return row;
  }
  const auto row = static_cast<Index>(frames_.size());
  frames_.push_back(frame);
  earlier_.push_back(bucket);
  bucket = row;
  if (earlier_.size() > buckets_.size()) link_all(4 * buckets_.size());
  return row;
}

Index& FrameIndex::bucket_of(const Frame& frame) {
  constexpr uint64_t odd_multiplier = 0x9e3779b97f4a7c15;
  const uint64_t source = ((uint64_t{frame.file} << 20) + frame.function) * odd_multiplier;
  const uint64_t hash = (source + (uint64_t{frame.copy} << 24) + frame.inlined_into) * odd_multiplier;
  return buckets_[((hash >> 32) + frame.line) & (buckets_.size() - 1)];
}

void FrameIndex::link_all(size_t buckets) {
  buckets_.assign(buckets, no_index);
  for (size_t row = first_; row < frames_.size(); ++row) {
    Index& bucket = bucket_of(frames_[row]);
    earlier_[row - first_] = bucket;
    bucket = static_cast<Index>(row);
  }
}

}  // namespace whittle
