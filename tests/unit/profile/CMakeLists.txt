whittle_unit_test(profile profile_file_test.cpp sections_test.cpp)
