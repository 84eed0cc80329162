whittle_unit_test(harnesses clock_readings_test.cpp suite_test.cpp)
