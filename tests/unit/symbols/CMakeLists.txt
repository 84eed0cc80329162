whittle_unit_test(symbols SLOW cache_test.cpp demangle_test.cpp instruction_set_test.cpp line_table_test.cpp
  shortcuts_test.cpp symboliser_test.cpp)
