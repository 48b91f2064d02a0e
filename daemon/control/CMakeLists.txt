find_package(Boost 1.81 REQUIRED COMPONENTS json)

add_module(control FOLDERS daemon/control LINKS commands daemon Boost::json)
target_compile_definitions(control PRIVATE IBSMD_VERSION="${PROJECT_VERSION}")
# One unit, so that Boost.JSON is read once.
set_target_properties(control PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
