whittle_unit_test(base files_test.cpp process_test.cpp text_test.cpp)
