whittle_unit_test(runtime
  address_space_test.cpp descriptor_table_test.cpp locks_test.cpp system_call_table_test.cpp)
