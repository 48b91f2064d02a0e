find_package(yaml-cpp REQUIRED)
add_module(config FOLDERS config LINKS wire Boost::headers yaml-cpp)
