add_module(fuzz_targets FOLDERS tests/fuzz LINKS api cluster)
set_source_files_properties(inputs.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS IBSMD_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/inputs")
add_module_tests(fuzz_tests LINKS fuzz_targets)

# Every build compiles this, so that it cannot rot, but only Clang can link it.
add_library(fuzz_main OBJECT libfuzzer_main.cpp)
target_link_libraries(fuzz_main PUBLIC fuzz_targets)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(ibsmd-fuzz)
  target_link_libraries(ibsmd-fuzz PRIVATE fuzz_main)
  target_link_options(ibsmd-fuzz PRIVATE -fsanitize=fuzzer)
endif()
