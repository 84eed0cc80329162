# What `make install` and `make package` deliver. No file holds the prefix, so an installation can be moved.

add_executable(write-manual write_manual.cpp)
target_link_libraries(write-manual PRIVATE whittle_cli)
target_compile_definitions(write-manual PRIVATE WHITTLE_VERSION="${PROJECT_VERSION}")
set(manual ${PROJECT_BINARY_DIR}/whittle.1)
add_custom_command(OUTPUT ${manual} DEPENDS whittle.1.in write-manual
  COMMAND write-manual ${CMAKE_CURRENT_SOURCE_DIR}/whittle.1.in ${manual} VERBATIM)
add_custom_target(manual ALL DEPENDS ${manual})
add_dependencies(product manual)

# whittle looks for its runtime in ../libexec/whittle, so these two places are fixed.
install(TARGETS whittle DESTINATION bin)
if(WHITTLE_ENGINE)
  install(TARGETS whittle-runtime DESTINATION libexec/whittle)
  install(FILES copyright.zydis DESTINATION share/doc/whittle) # Both programs hold a copy of Zydis.
  # The link has a folder to itself, so that it hides Valgrind only from those who put that folder in PATH.
  set(link_folder ${CMAKE_CURRENT_BINARY_DIR}/as-valgrind)
  file(MAKE_DIRECTORY ${link_folder})
  file(CREATE_LINK ../../../bin/whittle ${link_folder}/valgrind SYMBOLIC)
  install(DIRECTORY ${link_folder} DESTINATION libexec/whittle)
endif()
if(WHITTLE_DEVELOPER)
  # The line tables are several times the size of the programs, and of no use away from the checkout.
  install(CODE "set(strip [[${CMAKE_STRIP}]])")
  install(CODE [[
    foreach(program bin/whittle libexec/whittle/whittle-runtime)
      set(installed "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${program}")
      if(EXISTS "${installed}")
        execute_process(COMMAND "${strip}" --strip-debug "${installed}" COMMAND_ERROR_IS_FATAL ANY)
      endif()
    endforeach()]])
endif()
install(FILES ${PROJECT_SOURCE_DIR}/include/whittle.h TYPE INCLUDE)
install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/whittle.bash DESTINATION share/bash-completion/completions RENAME whittle)
install(FILES completions/whittle.fish DESTINATION share/fish/vendor_completions.d)
install(FILES completions/_whittle DESTINATION share/zsh/site-functions)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/whittle RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/whittle OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/whittle)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples/ci ${PROJECT_SOURCE_DIR}/examples/guide
  DESTINATION share/doc/whittle/examples)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The whittle project")
set(CPACK_PACKAGE_DESCRIPTION
  "whittle counts the instructions of any native program and names the functions
and lines whose cost changed between two runs or two git revisions. It also
compares wall times and tests the machine's clocks.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian_layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, libc6-dbg, libdebuginfod1")
if(WHITTLE_ENGINE)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS valgrind)
else()
  set(depends valgrind)
endif()
# dpkg-shlibdeps cannot see a library that is loaded on first use. Debian names its package so.
if(ZYDIS_SONAME AND NOT WHITTLE_ENGINE)
  string(TOLOWER ${ZYDIS_SONAME} zydis_package)
  string(REPLACE ".so." "" zydis_package ${zydis_package})
  list(APPEND depends ${zydis_package})
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
include(CPack)
