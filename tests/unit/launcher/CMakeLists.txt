whittle_unit_test(launcher perf_map_test.cpp)
