whittle_unit_test(stopwatch comparison_test.cpp counters_test.cpp)
