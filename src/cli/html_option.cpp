#include "cli/html_option.h"

#include "base/files.h"
#include "formats/any_profile.h"

namespace whittle::cli {

void HtmlOption::check() const {
  if (!file_) return;
  if (file_->empty() || file_->starts_with('-')) throw bad_input("--html takes a file name, as in --html page.html");
  // In `whittle report --html run.whittle`, the file was meant as the input.
  std::error_code error;
  if (std::filesystem::is_regular_file(*file_, error) && names_a_profile(*file_)) {
    throw bad_input("--html would overwrite the profile {}; name the page after it, as in --html page.html", *file_);
  }
  check_writable(*file_);
}

void HtmlOption::write(const std::string& page) const { write_file_atomically(*file_, page); }

}  // namespace whittle::cli
