whittle_unit_test(valgrind arguments_test.cpp parts_test.cpp)
