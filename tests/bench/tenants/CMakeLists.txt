find_package(benchmark REQUIRED)

add_executable(tenants_bench tenants_bench.cpp)
target_link_libraries(tenants_bench PRIVATE control benchmark::benchmark_main)
