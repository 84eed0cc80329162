whittle_unit_test(turns turns_test.cpp)
