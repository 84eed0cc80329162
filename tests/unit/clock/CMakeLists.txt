whittle_unit_test(clock clock_test.cpp)
