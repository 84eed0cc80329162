whittle_unit_test(flow flow_test.cpp)
