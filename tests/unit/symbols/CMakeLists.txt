whittle_unit_test(symbols SLOW symboliser_test.cpp)
