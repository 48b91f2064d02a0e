add_module_tests(rules_tests LINKS sm routing_fabrics)
