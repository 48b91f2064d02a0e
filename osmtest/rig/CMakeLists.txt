# It is loaded into Debian's programs too, which have no sanitizer, so it takes only the headers of `wire`.
add_library(ibsim_preload MODULE ibsim_link.cpp mad_layer.cpp preload.cpp smp_loss.cpp)
target_include_directories(ibsim_preload PRIVATE $<TARGET_PROPERTY:validator,INCLUDE_DIRECTORIES>)
target_link_libraries(ibsim_preload PRIVATE Threads::Threads)
target_compile_options(ibsim_preload PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(ibsim_preload PRIVATE -fno-sanitize=all)
