#include "formats/callgrind/line_reader.h"

#include <zlib.h>

#include <cstring>

#include "base/error.h"

namespace whittle {

LineReader::LineReader(const Path& path, std::string name)
    : name_(std::move(name)), file_(gzopen(path.c_str(), "rbe"), gzclose), buffer_(size_t{128} << 10, '\0') {
  if (!file_) throw bad_input("cannot read {}: {}; check the path", name_, errno_text());
}

std::optional<std::string_view> LineReader::next() {
  ++line_number_;
  size_t end = unread_.find('\n');
  while (end == std::string_view::npos) {
    if (!refill()) {
      if (!unread_.empty()) return std::exchange(unread_, {});
      --line_number_;
      return std::nullopt;
    }
    end = unread_.find('\n');
  }
  const std::string_view line = unread_.substr(0, end);
  unread_.remove_prefix(end + 1);
  return line;
}

bool LineReader::refill() {
  const size_t kept = unread_.size();
  if (kept >= longest_line_bytes) fail("the line is longer than 16 MiB; check that this file is a profile");
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  if (kept == buffer_.size()) buffer_.resize(2 * kept);

  const int got = gzread(file_.get(), buffer_.data() + kept, static_cast<unsigned>(buffer_.size() - kept));
  if (got <= 0) {
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw bad_input("cannot read {}: {}; check the path", name_, errno_text());
    if (status != Z_OK) fail("the gzip data is damaged or cut short; copy or compress the file again");
  }
  unread_ = {buffer_.data(), kept + static_cast<size_t>(got)};
  return got > 0;
}

void LineReader::fail(std::string_view cause) const { throw bad_input("{}:{}: {}", name_, line_number_, cause); }

}  // namespace whittle
