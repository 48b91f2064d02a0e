find_package(CLI11 REQUIRED)
add_module(daemon FOLDERS daemon LINKS config CLI11::CLI11)
target_compile_definitions(daemon PRIVATE IBSMD_VERSION="${PROJECT_VERSION}")
