whittle_unit_test(symbols SLOW demangle_test.cpp instruction_set_test.cpp line_table_test.cpp symboliser_test.cpp)
