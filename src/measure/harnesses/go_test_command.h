#pragma once

#include <span>
#include <string>

namespace whittle {

/// `go test` would compile under the engine, strip the suite's lines and then delete it. If that is the command, this
/// throws an error with the two commands to type in its place.
void refuse_go_test(std::span<const std::string> command);

}  // namespace whittle
