#include "analysis/rollup/own_code.h"

#include <gtest/gtest.h>

namespace whittle {
namespace {

TEST(OwnCode, ToolchainsAndPackagesAreLibrariesHoweverTheyWereInstalled) {
  for (const char* path : {
           "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/vector",
           "/rustc/59807616e/library/core/src/option.rs",
           "/usr/src/rustc-1.63.0/library/core/src/option.rs",
           "/home/me/.cargo/registry/src/index/memchr-2.5.0/src/lib.rs",
           "/home/me/.cargo/git/checkouts/memchr-1f/8e1da98/src/lib.rs",
           "/usr/local/cargo/registry/src/index/memchr-2.5.0/src/lib.rs",
           "/usr/share/cargo/registry/memchr-2.5.0/src/lib.rs",
           "/usr/local/rustup/toolchains/stable/lib/rustlib/src/rust/library/core/src/option.rs",
           "/usr/lib/go-1.19/src/strings/strings.go",
           "/usr/share/gocode/src/golang.org/x/text/doc.go",
       }) {
    EXPECT_TRUE(is_library_source(path)) << path;
  }
}

TEST(OwnCode, AProjectIsNotALibrary) {
  for (const char* path : {"src/main.rs", "/usr/src/app/main.c", "/home/me/cargo/src/main.rs"}) {
    EXPECT_FALSE(is_library_source(path)) << path;
  }
}

}  // namespace
}  // namespace whittle
