whittle_unit_test(launcher harvest_test.cpp perf_map_test.cpp place_sort_test.cpp script_names_test.cpp
  site_counts_test.cpp turns_test.cpp)
