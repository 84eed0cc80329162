whittle_unit_test(translate listings_test.cpp random_code_test.cpp)
