whittle_unit_test(formats round_trip_test.cpp)
