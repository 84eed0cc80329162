whittle_unit_test(symbols symboliser_test.cpp)
