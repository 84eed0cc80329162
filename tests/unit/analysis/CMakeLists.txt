whittle_unit_test(analysis advice_test.cpp call_graph_test.cpp cycles_test.cpp diff_test.cpp growth_test.cpp
  layout_noise_test.cpp listing_test.cpp own_code_test.cpp patience_diff_test.cpp rollup_test.cpp routing_test.cpp)
