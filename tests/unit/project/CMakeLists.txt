whittle_unit_test(project project_test.cpp)
