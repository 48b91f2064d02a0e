add_module(sa_bed FOLDERS tests/sa LINKS sa test_support)
add_module_tests(sa_tests LINKS sa_bed daemon)
