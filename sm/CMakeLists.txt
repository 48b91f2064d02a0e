add_module(routing FOLDERS sm/routing LINKS wire)
