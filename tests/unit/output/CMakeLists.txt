whittle_unit_test(output shortening_test.cpp)
