add_module_tests(service_tests LINKS cluster)
