find_package(OpenSSL REQUIRED)

add_module(routing FOLDERS sm/routing sm/routing/engines sm/routing/repair sm/routing/verify LINKS wire)
# What the fabric is and should be, without I/O.
add_module(model FOLDERS sm/subnet sm/lid sm/multicast sm/policy LINKS routing vendor config OpenSSL::Crypto)
add_module(sm FOLDERS sm sm/sweep sm/program sm/virtual sm/election LINKS model)
add_module(wiring FOLDERS sm/wiring LINKS model cabling)
add_module(health FOLDERS sm/health LINKS sm)
