#include "base/function_name.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/function_glob.h"
#include "base/glob.h"

namespace whittle {

bool is_word_character(char character) { return absl::ascii_isalnum(character) || character == '_'; }

namespace {

constexpr auto npos = std::string_view::npos;

std::string_view without_last_suffix(std::string_view name) {
  if (const size_t clone = name.ends_with(']') ? name.rfind(" [clone .") : npos; clone != npos) {
    return name.substr(0, clone);
  }
  for (const std::string_view bare : {".cold", ".localalias"}) {
    if (name.size() > bare.size() && name.ends_with(bare)) return name.substr(0, name.size() - bare.size());
  }
  const std::string_view unnumbered = name.substr(0, name.find_last_not_of("0123456789") + 1);
  constexpr std::array<std::string_view, 8> numbered{".constprop.", ".isra.", ".part.",   ".cold.",
                                                     ".lto_priv.",  ".llvm.", ".__uniq.", ".specialized."};
  for (const std::string_view tag : numbered) {
    if (unnumbered.size() > tag.size() && unnumbered.ends_with(tag)) {
      return name.substr(0, unnumbered.size() - tag.size());
    }
  }
  return name;
}

/// Where the bracket that closes at the end of `text` opens.
size_t opening_bracket(std::string_view text, char opening) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == text.back()) ++depth;
    if (text[at] != opening) continue;
    --depth;
    if (depth == 0) return at;
  }
  return npos;
}

std::string_view without_qualifiers(std::string_view name) {
  const size_t end = name.rfind(')');
  const bool qualified = end != npos && name.substr(end + 1).starts_with(' ') && name.find("::", end) == npos;
  return qualified ? name.substr(0, end + 1) : name;
}

std::string_view without_parameters(std::string_view name) {
  const std::string_view bare = name.ends_with(')') ? name.substr(0, opening_bracket(name, '(')) : name;
  // In "java::(interpreted methods)", the brackets are the name.
  return bare.ends_with("::") ? name : bare;
}

/// Drops `<...>` and `[...]` after a word, and the brackets of Rust's `<Type as Trait>::` with its trait.
std::string without_arguments(std::string_view name) {
  std::string kept;
  int depth = 0;
  bool self_type = false;
  for (size_t at = 0; at < name.size(); ++at) {
    const char next = name[at];
    if (depth == 0 && name.substr(at).starts_with("operator") && (at == 0 || !is_word_character(name[at - 1]))) {
      return kept.append(name.substr(at));
    }
    if (at == 0 && next == '<') {
      self_type = true;
    } else if (next == '<' || next == '[' || (self_type && depth == 0 && name.substr(at).starts_with(" as "))) {
      if (next == ' ') self_type = false;
      if (depth == 0 && kept.ends_with("::")) kept.resize(kept.size() - 2);
      ++depth;
    } else if ((next == '>' && (at == 0 || name[at - 1] != '-')) || next == ']') {
      depth = std::max(0, depth - 1);
    } else if (depth == 0) {
      kept += next;
    }
  }
  return kept;
}

/// The first `separator` that is outside all brackets and before any operator's name.
size_t find_outermost(std::string_view name, std::string_view separator) {
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = name.substr(at);
    if (depth == 0 && rest.starts_with(separator)) return at;
    if (depth == 0 && rest.starts_with("operator") && (at == 0 || !is_word_character(name[at - 1]))) break;
    if (std::string_view("<([{").find(name[at]) != npos) ++depth;
    if (std::string_view(">)]}").find(name[at]) != npos) depth = std::max(0, depth - 1);
  }
  return npos;
}

/// Whether the brackets pair up, as far as any operator's name.
bool is_balanced(std::string_view name) {
  int depth = 0;
  for (size_t at = 0; at < name.size() && depth >= 0; ++at) {
    if (depth == 0 && name.substr(at).starts_with("operator") && (at == 0 || !is_word_character(name[at - 1]))) break;
    if (std::string_view("<([{").find(name[at]) != npos) ++depth;
    if (std::string_view(">)]}").find(name[at]) != npos) --depth;
  }
  return depth == 0;
}

/// A return type may hold a comparison, as in "enable_if<(4)<=(8), void>::type", whose sign is no bracket. Such a type
/// ends at the first space after which the brackets pair up.
std::string_view without_unbalanced_type(std::string_view name) {
  if (is_balanced(name)) return name;
  for (size_t space = name.find(' '); space != npos; space = name.find(' ', space + 1)) {
    if (is_balanced(name.substr(space))) return name.substr(space + 1);
  }
  return name;
}

/// Only a function template shows its return type. `name` has no parameters.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>')) return name;
  name = without_unbalanced_type(name);
  for (size_t space = find_outermost(name, " "); space != npos; space = find_outermost(name, " ")) {
    // In "outer() const::{lambda}" the space belongs to the function that holds the lambda.
    if (name.substr(0, space).ends_with(')') && name.substr(space).starts_with(" const::")) break;
    name.remove_prefix(space + 1);
  }
  return name;
}

/// An operator or a lambda keeps its scope, since `operator()` alone would not tell which one is meant.
std::string_view without_outer_scope(std::string_view name) {
  const size_t end = find_outermost(name, "::");
  if (end == npos) return name;
  const std::string_view inner = name.substr(end + 2);
  return inner.empty() || inner.starts_with("operator") || inner.starts_with('{') ? name : inner;
}

/// Whether `typed` is the end of `name`, from a scope or after a return type.
bool is_tail_of(std::string_view typed, std::string_view name) {
  size_t at = name.size();
  for (size_t left = typed.size(); left-- > 0;) {
    if (typed[left] == ' ') continue;
    while (at > 0 && name[at - 1] == ' ') --at;
    if (at == 0 || name[at - 1] != typed[left]) return false;
    --at;
  }
  const std::string_view before = name.substr(0, at);
  return before.empty() || before.ends_with("::") || before.ends_with(' ') || before.ends_with('/');
}

/// The length of the operator that `text` starts with, if it has brackets that open or close nothing; else 0.
size_t bracketed_operator_size(std::string_view text) {
  for (const std::string_view name :
       {"operator()", "operator<=>", "operator<<", "operator>>", "operator->", "operator<", "operator>"}) {
    if (text.starts_with(name)) return name.size();
  }
  return 0;
}

/// Where the signature of the outermost function that `path` is local to ends, as at the "::" of "f(int) const::x".
size_t end_of_enclosing_function(std::string_view path) {
  int parentheses = 0;
  int angles = 0;
  for (size_t at = 0; at < path.size(); at += std::max<size_t>(1, bracketed_operator_size(path.substr(at)))) {
    const char next = path[at];
    if (next == '(' || next == '{') ++parentheses;
    if (next == ')' || next == '}') --parentheses;
    if (parentheses != 0) continue;
    if (next == '<') ++angles;
    if (next == '>' && !path.substr(0, at).ends_with('-')) --angles;
    if (next != ')' || angles != 0 || path.substr(0, at).ends_with("(anonymous namespace")) continue;
    const size_t end = path.find_first_of(":(<", at);
    if (end != npos && path.substr(end).starts_with("::")) return end;
  }
  return npos;
}

/// "{lambda#1}" for "{lambda(int)#1}", whose parameters may differ between the instances of a template.
std::string without_lambda_parameters(std::string_view path) {
  constexpr std::string_view lambda = "{lambda";
  std::string kept;
  int depth = 0;
  for (const char next : path) {
    if (next == '(' && (depth > 0 || kept.ends_with(lambda))) ++depth;
    if (depth == 0) kept += next;
    if (next == ')' && depth > 0) --depth;
  }
  return kept;
}

/// `path` has no parameters or return type.
std::string without_template_arguments(std::string_view path) {
  if (path.find('<') == npos && path.find("[abi:") != npos) return std::string(path);
  std::string bare = without_arguments(path);
  // An operator's name is still whole, and its own brackets are no arguments.
  const size_t open = bare.ends_with('>') ? opening_bracket(bare, '<') : npos;
  if (open != npos && open != 0 && !std::string_view(bare).substr(0, open).ends_with("operator")) {
    bare.resize(bare.find_last_not_of(' ', open - 1) + 1);
  }
  return bare;
}

}  // namespace

std::string_view without_clone_suffix(std::string_view name) {
  if (name.find('.') == npos) return name;  // Every suffix has one, and few names do.
  while (true) {
    const std::string_view shorter = without_last_suffix(name);
    if (shorter.size() == name.size()) return name;
    name = shorter;
  }
}

bool is_split_piece(std::string_view name) {
  const std::string_view suffix = name.substr(without_clone_suffix(name).size());
  return suffix.find(".cold") != npos || suffix.find(".part.") != npos;
}

bool names_function(std::string_view typed, std::string_view name) {
  if (typed.empty()) return false;
  if (typed == name) return true;
  const std::string_view whole = without_clone_suffix(name);
  const std::string_view signature = without_qualifiers(whole);
  const std::string_view path = without_parameters(signature);
  const size_t skipped = path.ends_with('>') ? path.size() - without_unbalanced_type(path).size() : 0;
  const std::array forms{whole, signature, path};
  return std::ranges::any_of(forms, [&](std::string_view form) {
    return is_tail_of(typed, form) ||
           (form.find_first_of("<[") != npos && is_tail_of(typed, without_arguments(form.substr(skipped))));
  });
}

bool glob_names_function(std::string_view glob, std::string_view name) {
  const auto without_spaces = [](std::string_view text) {
    std::string kept(text);
    std::erase(kept, ' ');
    return kept;
  };
  const std::string wanted = without_spaces(glob);
  const auto matches_tail = [&](std::string_view form) {
    for (size_t scope = 0; scope != npos; scope = find_outermost(form, "::")) {
      if (form.substr(scope).starts_with("::")) form.remove_prefix(scope + 2);
      if (matches_glob(wanted, without_spaces(form))) return true;
    }
    return false;
  };
  const std::string_view whole = without_clone_suffix(name);
  const std::string_view signature = without_qualifiers(whole);
  const std::string_view typed_path = without_parameters(signature);
  const std::string_view path = signature.ends_with(')') ? without_return_type(typed_path) : typed_path;
  const auto matches_with = [&](std::string_view ending) {
    if (glob.find_first_of("<[") != npos && matches_tail(std::string(path).append(ending))) return true;
    return matches_tail(without_arguments(path).append(ending));
  };
  if (matches_with("")) return true;
  return glob.find('(') != npos &&
         (matches_with(signature.substr(typed_path.size())) || matches_with(whole.substr(typed_path.size())));
}

std::string template_name(std::string_view name) {
  const std::string_view signature = without_qualifiers(without_clone_suffix(name));
  std::string_view path = signature.ends_with(')') ? without_return_type(without_parameters(signature)) : signature;
  std::string shared;
  bool is_instance = false;
  const auto bare_part = [&](std::string_view part) {
    const std::string bare = without_template_arguments(part);
    const bool is_within_instance = std::exchange(is_instance, is_instance || bare != part);
    return is_within_instance ? without_lambda_parameters(bare) : bare;
  };
  // An ordinary function keeps its parameters, which tell its statics and lambdas from those of its overloads.
  for (size_t end = end_of_enclosing_function(path); end != npos; end = end_of_enclosing_function(path)) {
    const std::string_view function = path.substr(0, end);
    const std::string bare = bare_part(without_parameters(without_qualifiers(function)));
    shared.append(is_instance ? bare : function).append("::");
    path.remove_prefix(end + 2);
  }
  shared += bare_part(path);
  return is_instance ? shared : "";
}

std::string abbreviated_function(std::string_view name, size_t size) {
  if (name.size() <= size) return std::string(name);
  const std::string_view whole = without_clone_suffix(name);
  const std::string_view suffix = name.substr(whole.size());
  const auto fits = [&](std::string_view form) { return form.size() + suffix.size() <= size; };

  std::string form(without_return_type(without_parameters(without_qualifiers(whole))));
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  if (const size_t at = find_outermost(form, anonymous); at != npos && !fits(form)) {
    form.erase(0, at + anonymous.size());
  }
  if (!fits(form)) form = without_arguments(form);
  std::string_view inner = form;
  while (!fits(inner) && without_outer_scope(inner).size() < inner.size()) inner = without_outer_scope(inner);
  return inner.empty() ? std::string(name) : std::string(inner).append(suffix);
}

}  // namespace whittle
