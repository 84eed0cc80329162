#pragma once

// The table of run options. A row is all that the rest of whittle knows of an option. From it come:
//
//   - the flag of `whittle run`, and so the help, the man page and the completions;
//   - the key of a [[benchmark]];
//   - the options that a profile records, which are also part of a stored result's key;
//   - what the Cachegrind engine refuses or warns of;
//   - the option that a budget on an event turns on.
//
// To add an option, give it a member in `protocol::Settings` if the engine needs it, or else in `RunOptions`, and add a
// row to option_table.cpp. Unless the row says otherwise, the option shapes the count and only the native engine has
// it.

#include <string>
#include <string_view>
#include <vector>

#include "measure/option_binding.h"

namespace whittle {

/// Whether an option can change a result, and how that goes on record so that unlike runs are never compared.
enum class Shaping : uint8_t {
  none,
  own_field,    ///< A profile's conditions, or the store's key, have a field for this very option.
  recorded,     ///< It is among the `shaping_options` unless it has its default, so adding one changes no stored key.
  cache_model,  ///< It is among them, after the others, whenever the caches are simulated.
};

enum class Engines : uint8_t { native_only, both };

struct RunOption {
  std::string_view flag;
  std::string_view key;         ///< In whittle.toml.
  std::string_view value_name;  ///< Stands for the value in the help; empty for an option that takes none.
  std::string help;
  OptionBinding binding;
  Shaping shaping = Shaping::recorded;
  Engines engines = Engines::native_only;
  std::string_view cachegrind_caveat;    ///< The warning, if Cachegrind honours the option only in part.
  std::string_view implies;              ///< A flag that giving this option turns on.
  bool default_implies_nothing = false;  ///< Only another value than the default turns `implies` on.
  std::string_view needs;                ///< A flag without which the command line refuses this option.

  /// Whether it has anything but its default value.
  [[nodiscard]] bool is_set(const RunOptions& options) const;
  /// `name` is the flag or the key, whichever the user wrote. Throws `bad_input` for a value that cannot be used.
  void set(RunOptions& options, const OptionValue& value, std::string_view name) const;
  /// For an option that takes no value.
  void turn_on(RunOptions& options) const { set(options, true, flag); }
};

/// In the order of the help.
const std::vector<RunOption>& run_option_table();

/// The row that has `flag`. There must be one.
const RunOption& run_option(std::string_view flag);

/// The options that shape the count, as they would be typed: "--hermetic", "--seed=1", "--region=parse".
std::vector<std::string> shaping_options(const RunOptions& options);

/// The rows whose options are set, in the order of `shaping_options`, after those that are not among them.
std::vector<const RunOption*> options_that_are_set(const RunOptions& options);

}  // namespace whittle
