add_module_tests(daemon_tests LINKS daemon)
