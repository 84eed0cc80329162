whittle_unit_test(runtime
  address_space_test.cpp descriptor_table_test.cpp elf_image_test.cpp locks_test.cpp recount_debt_test.cpp
  system_call_table_test.cpp)
# Nothing here makes a Space, so GCC's link-time optimiser warns of each use of one in code that no test runs.
target_link_options(runtime_test PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
