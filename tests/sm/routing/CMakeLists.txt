# The benchmarks route the same fabrics.
add_library(routing_fabrics STATIC fabrics.cpp)
target_include_directories(routing_fabrics PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(routing_fabrics PUBLIC routing)

add_module_tests(routing_tests LINKS routing_fabrics)
