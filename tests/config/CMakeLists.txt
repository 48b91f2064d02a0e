add_module_tests(config_tests LINKS config)
# A copy beside the program keeps the checkout's path out of the compiler cache.
configure_file(${PROJECT_SOURCE_DIR}/config/ibsmd.yaml ibsmd.yaml COPYONLY)
configure_file(${PROJECT_SOURCE_DIR}/docs/admin/migrating-from-opensm.md migrating-from-opensm.md COPYONLY)
