whittle_unit_test(project config_test.cpp project_test.cpp)
