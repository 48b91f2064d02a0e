find_package(benchmark REQUIRED)

add_executable(sa_bench sa_bench.cpp)
target_link_libraries(sa_bench PRIVATE sa_bed benchmark::benchmark_main)
