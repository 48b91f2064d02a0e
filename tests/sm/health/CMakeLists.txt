add_module_tests(health_tests LINKS cluster)
