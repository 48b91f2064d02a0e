add_module_tests(service_tests LINKS control cluster)
