find_package(benchmark REQUIRED)

add_executable(reactor_bench reactor_bench.cpp)
target_link_libraries(reactor_bench PRIVATE daemon benchmark::benchmark_main)
