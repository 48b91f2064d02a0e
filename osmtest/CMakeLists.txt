find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(CLI11 REQUIRED)

add_module(validator FOLDERS osmtest LINKS vendor Boost::json)

add_executable(ibsmtest main.cpp)
target_link_libraries(ibsmtest PRIVATE validator umad CLI11::CLI11)
target_compile_definitions(ibsmtest PRIVATE IBSMD_VERSION="${PROJECT_VERSION}")
install(TARGETS ibsmtest)

if(BUILD_TESTING)
  add_subdirectory(rig)
endif()
