find_package(GTest REQUIRED)
include(GoogleTest)

# add_module_tests(NAME LINKS library...)
# One program of every *_test.cpp in the calling folder.
function(add_module_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "LINKS")
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${tests_LINKS} GTest::gmock_main)
  # Optimising test bodies would double their build time and gain nothing.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
