# Only `./run kernel` runs it, but it is always built, so that it keeps up with the embedded fabric.
add_module(softib_fabric FOLDERS tests/kernel/fabric tests/kernel/softib LINKS sim)
add_executable(softib-fabric fabric/main.cpp)
target_link_libraries(softib-fabric PRIVATE softib_fabric config)
