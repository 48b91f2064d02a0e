add_module(test_support FOLDERS tests/support LINKS sim)
