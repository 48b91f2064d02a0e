find_package(CLI11 REQUIRED)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

add_subdirectory(version)
add_module(daemon FOLDERS daemon daemon/ha daemon/ha/mirror daemon/ha/state daemon/ha/view daemon/http daemon/plan
  daemon/records daemon/tenants LINKS sa sm health wiring version sim trace CLI11::CLI11 PkgConfig::systemd)
# Beast is slow to compile, and this file seldom changes.
set_source_files_properties(http/metrics_server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_module(commands FOLDERS daemon/commands LINKS Boost::headers)
add_subdirectory(control)
add_subdirectory(ctl)
add_subdirectory(api)

add_executable(ibsmd main.cpp)
target_link_libraries(ibsmd PRIVATE api control_server daemon umad)
install(TARGETS ibsmd)
install(FILES ${PROJECT_SOURCE_DIR}/config/ibsmd.yaml TYPE DOC)

add_executable(ibsmd-demo demo_main.cpp)
target_link_libraries(ibsmd-demo PRIVATE daemon)
