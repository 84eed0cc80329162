cmake_minimum_required(VERSION 3.20)
project(csv CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(csv csv.cpp)

add_executable(to-tabs to_tabs.cpp)
target_link_libraries(to-tabs csv)

find_package(benchmark REQUIRED)
add_executable(csv-bench csv_bench.cpp)
target_link_libraries(csv-bench csv benchmark::benchmark_main)
