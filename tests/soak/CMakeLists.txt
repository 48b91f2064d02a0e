add_executable(soak_client client_main.cpp)
target_link_libraries(soak_client PRIVATE validator umad)

# All that tests/soak/soak runs.
add_custom_target(soak_programs DEPENDS ibsmd ibsmctl ibsmtest ibsim_preload soak_client)
