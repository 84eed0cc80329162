whittle_unit_test(symbols SLOW demangle_test.cpp instruction_set_test.cpp symboliser_test.cpp)
