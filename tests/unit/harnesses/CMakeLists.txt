whittle_unit_test(harnesses suite_test.cpp)
