whittle_unit_test(formats llvm_sample_test.cpp round_trip_test.cpp)
