add_module(chaos FOLDERS tests/simulation/chaos LINKS cluster control)
add_module_tests(chaos_tests LINKS chaos)
