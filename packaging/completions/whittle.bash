# shellcheck shell=bash
# Tab completion for whittle in bash. `whittle complete` works out the answers.

# Each answer is quoted, since the name of a branch may hold characters that the shell would act on.
_whittle_offer() {
  printf -v "COMPREPLY[${#COMPREPLY[@]}]" %q "$1"
}

_whittle() {
  local current=${COMP_WORDS[COMP_CWORD]} words=() word kind count
  # Bash splits --by=line into three words; the other two mean the same without the =.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == = ]] || words+=("$word")
  done
  [[ $current != = ]] || current=

  COMPREPLY=()
  {
    read -r kind count
    while IFS=$'\t' read -r word _; do _whittle_offer "$word"; done
  } < <("${COMP_WORDS[0]/#\~/$HOME}" complete -- "${words[@]}" "$current" 2>/dev/null)

  if [[ $kind == command ]] && declare -F _command_offset >/dev/null; then
    for ((count = 1; count < COMP_CWORD; count++)); do
      [[ ${COMP_WORDS[count]} != -- ]] || break
    done
    _command_offset $((count + 1))
  elif [[ $kind == command && $count == 1 && $current != */* ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$current")
  elif [[ $kind != words && ${#COMPREPLY[@]} == 0 ]]; then
    compopt -o default # Let Readline list the files.
  elif [[ $kind == files ]]; then
    while IFS= read -r word; do _whittle_offer "$word"; done < <(compgen -f -- "$current")
  fi
}

complete -F _whittle whittle
