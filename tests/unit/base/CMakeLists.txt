whittle_unit_test(base child_test.cpp files_test.cpp function_glob_test.cpp process_test.cpp text_test.cpp)
