find_package(benchmark REQUIRED)

add_executable(routing_bench routing_bench.cpp)
target_link_libraries(routing_bench PRIVATE routing_fabrics benchmark::benchmark_main)
