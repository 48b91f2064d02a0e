find_package(Boost 1.81 REQUIRED COMPONENTS json)

add_module(control_server FOLDERS daemon/ctl/server LINKS control)

add_module(ctl FOLDERS daemon/ctl LINKS commands text Boost::json CLI11::CLI11 fmt::fmt)
target_compile_definitions(ctl PRIVATE IBSMD_VERSION="${PROJECT_VERSION}")
set_source_files_properties(client.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(READ map.html map_page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS map.html)
configure_file(map.cpp.in map.cpp @ONLY)
target_sources(ctl PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/map.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/map.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(ibsmctl main.cpp)
target_link_libraries(ibsmctl PRIVATE ctl)
set_target_properties(ibsmctl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/daemon)
install(TARGETS ibsmctl)
