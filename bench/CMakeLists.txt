find_package(benchmark REQUIRED)

add_executable(troupe_micro micro.cpp)
target_link_libraries(troupe_micro PRIVATE troupe_support benchmark::benchmark)
