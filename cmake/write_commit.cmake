# cmake -Dsource=FOLDER -Doutput=FILE -P write_commit.cmake
#
# Writes the C file that gives `whittle --version` its commit, unless that file is right already.
cmake_minimum_required(VERSION 3.25)

# Sets `result` to what git prints, and `git_failed` if it does not succeed.
macro(ask_git result)
  # A hook's variables may name another repository, and a build must not wait for the index's lock or take it.
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=GIT_DIR --unset=GIT_WORK_TREE --unset=GIT_INDEX_FILE
      git --no-optional-locks -C ${source} ${ARGN}
    OUTPUT_VARIABLE ${result} RESULT_VARIABLE status OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(git_failed ON)
  endif()
endmacro()

# `git archive` fills this file in, as .gitattributes asks.
file(STRINGS ${source}/cmake/archived_commit.txt commit REGEX "^[0-9a-f]+$")
# Without a .git of its own, the source may lie inside the repository of something else.
if(NOT commit AND EXISTS ${source}/.git)
  ask_git(commit rev-parse --verify HEAD)
  ask_git(changes status --porcelain --untracked-files=no)
  if(git_failed)
    set(commit "")
  elseif(NOT changes STREQUAL "")
    string(APPEND commit "-dirty")
  endif()
endif()
if(commit STREQUAL "")
  set(commit unknown)
endif()

# The size is fixed, so that the commit moves nothing else in the program and changes none of its counts.
file(CONFIGURE OUTPUT ${output} CONTENT "const char whittle_commit[80] = \"${commit}\";\n")
