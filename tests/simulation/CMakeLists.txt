pkg_check_modules(ibmad REQUIRED IMPORTED_TARGET libibmad)

add_module(cluster FOLDERS tests/simulation LINKS daemon test_support)
add_module_tests(simulation_tests LINKS cluster PkgConfig::ibmad)
