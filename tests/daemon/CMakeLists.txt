add_module_tests(daemon_tests LINKS cluster daemon sa_bed)
target_compile_definitions(daemon_tests PRIVATE IBSMD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
