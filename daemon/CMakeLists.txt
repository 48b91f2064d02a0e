find_package(CLI11 REQUIRED)

add_module(daemon FOLDERS daemon daemon/state LINKS sa sm health sim CLI11::CLI11)
target_compile_definitions(daemon PRIVATE IBSMD_VERSION="${PROJECT_VERSION}")

add_executable(ibsmd main.cpp)
target_link_libraries(ibsmd PRIVATE daemon umad)
install(TARGETS ibsmd)
install(FILES ${PROJECT_SOURCE_DIR}/config/ibsmd.yaml TYPE DOC)

add_executable(ibsmd-demo demo_main.cpp)
target_link_libraries(ibsmd-demo PRIVATE daemon)
