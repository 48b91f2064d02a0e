add_module(sa FOLDERS sa sa/records sa/state LINKS model config)
