// An input is a Callgrind or Cachegrind file. What the reader accepts must be a valid profile, and the target `profile`
// shows that every valid profile is safe to report on.

#include "base/error.h"
#include "formats/callgrind/callgrind_reader.h"
#include "formats/callgrind/callgrind_writer.h"
#include "fuzz/target.h"
#include "profile/validate.h"
#include "support/memory_file.h"
#include "unit/profile/sample_profile.h"

namespace whittle::fuzz {
namespace {

/// Records that Valgrind, Xdebug and others write, and our writer does not.
constexpr std::string_view foreign_records = R"(version: 1
creator: callgrind-3.19.0
positions: instr bb line
event: Ir : instructions
events: Ir Dr
ob=(1) /lib/libc.so.6
fl=(1) a.c
fn=(1) main
0x1000 1 16 20 4
+3 * -1 5 .
jfi=(2) b.h
jfn=(2) (below main)
jcnd=1/2 +4 * 9
* * *
fi=(2)
cfl=(1)
cfn=(2000000) parse
calls=3 0x2000 1 50
+2 * +1 400 -90
fe=(1)
fl=(2)
fn=(2000000)
0x2000 2 50 2305843009213693951
fn=(1)
0x1000 1 16 1
totals: 26 4

==== NEW PROFILING FILE ====
positions: line
events: Time Ir
fn=main
3 1 1
)";

}  // namespace

std::vector<std::string> seeds() {
  const Profile profile = sample_profile();
  return {cachegrind_text(profile), callgrind_text(profile, profile.call_edges), std::string(foreign_records),
          "desc: I1 cache\r\ncmd: ./app\r\nevents: Ir\r\nfl=a.c\r\nfn=f\r\n1 2\r\nfl=a.h\r\nfn=f\r\n3 4\r\nsummary: 6"};
}

bool try_input(std::string_view input) {
  const MemoryFile file(input);
  Profile profile;
  try {
    starts_as_callgrind(file.path());
    profile = read_callgrind(file.path(), {.detail = SiteDetail::instruction});
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::bad_input, "a damaged file is bad input");
    return false;
  }
  validate(profile);
  const Profile brief = read_callgrind(file.path(), {.detail = SiteDetail::function_and_file, .keep_calls = false});
  validate(brief);
  require(brief.totals() == profile.totals(), "the totals are the same at every detail");
  return true;
}

}  // namespace whittle::fuzz
