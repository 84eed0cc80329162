enable_testing()
find_package(GTest REQUIRED)
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
pagepack_objects(pagepack_sanitized)
target_compile_options(pagepack_sanitized PRIVATE ${sanitizers} -O1)
add_executable(pagepack_safety_test tests/safety_test.cpp)
target_compile_options(pagepack_safety_test PRIVATE -O0)
target_link_options(pagepack_safety_test PRIVATE ${sanitizers})
target_link_libraries(pagepack_safety_test PRIVATE pagepack_sanitized pagepack_pages GTest::gtest_main)
add_test(NAME pagepack/safety COMMAND pagepack_safety_test)

# Programs that the server's executable hosts; see harness/server.h. They carry their own C++ runtime because the
# library path of a server from conda-forge may hold an older one.
add_library(pagepack_server OBJECT harness/server.cpp)
target_link_libraries(pagepack_server PUBLIC pagepack_pages pagepack_static)
target_link_options(pagepack_server INTERFACE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)

add_library(pagepack_oracle MODULE tests/oracle_test.cpp)
target_compile_options(pagepack_oracle PRIVATE -O0)
target_link_libraries(pagepack_oracle PRIVATE pagepack_server GTest::gtest)

if(x86_64)
  add_library(pagepack_bench MODULE bench/page_bench.cpp)
  target_compile_options(pagepack_bench PRIVATE -mclflushopt)
  target_link_libraries(pagepack_bench PRIVATE pagepack_server)

  add_library(pagepack_replay MODULE harness/replay_module.cpp)
  target_link_libraries(pagepack_replay PRIVATE pagepack_static)
endif()

add_test(NAME pagepack/library COMMAND ${SYSTEM_PYTHON} -B ${PROJECT_SOURCE_DIR}/tests/test_library.py)
add_test(NAME pagepack/postgres COMMAND ${SYSTEM_PYTHON} -B ${PROJECT_SOURCE_DIR}/tests/test_postgres.py)
set_tests_properties(pagepack/library pagepack/postgres
  PROPERTIES ENVIRONMENT "WHITTLE_BUILD=${CMAKE_BINARY_DIR}" TIMEOUT 900)
set_tests_properties(pagepack/postgres PROPERTIES LABELS slow) # It may download the server.
