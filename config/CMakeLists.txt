find_package(yaml-cpp REQUIRED)
add_module(config FOLDERS config config/yaml config/opensm LINKS wire Boost::headers yaml-cpp)
