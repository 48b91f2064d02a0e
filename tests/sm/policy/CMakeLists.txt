add_module_tests(policy_tests LINKS model)
