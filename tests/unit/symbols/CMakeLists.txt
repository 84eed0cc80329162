whittle_unit_test(symbols SLOW instruction_set_test.cpp symboliser_test.cpp)
