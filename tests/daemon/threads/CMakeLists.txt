add_module_tests(threads_tests LINKS daemon sim)
