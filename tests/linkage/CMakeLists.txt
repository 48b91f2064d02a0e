set(check ${CMAKE_CURRENT_SOURCE_DIR}/check-umad-imports)

add_executable(well_linked probe.cpp)
target_link_libraries(well_linked PRIVATE PkgConfig::ibumad)

set(programs $<TARGET_FILE:well_linked>)
get_directory_property(folders DIRECTORY ${PROJECT_SOURCE_DIR} SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      list(APPEND programs $<TARGET_FILE:${target}>)
    endif()
  endforeach()
endforeach()
add_test(NAME Linkage.EveryProgramImportsLibibumadDirectlyAndByVersion COMMAND ${check} ${programs})

# The same source with the protection taken out: no --no-undefined, and no libibumad.
add_executable(under_linked probe.cpp)
set_target_properties(under_linked PROPERTIES
  LINK_OPTIONS "-fuse-ld=bfd;LINKER:--unresolved-symbols=ignore-all,--export-dynamic")

add_test(NAME Linkage.AnUnderLinkedProgramFails COMMAND ${check} $<TARGET_FILE:under_linked>)
set_tests_properties(Linkage.AnUnderLinkedProgramFails PROPERTIES WILL_FAIL ON)
add_test(NAME Linkage.AnUnderLinkedProgramIsToldWhy COMMAND ${check} $<TARGET_FILE:under_linked>)
set_tests_properties(Linkage.AnUnderLinkedProgramIsToldWhy PROPERTIES
  PASS_REGULAR_EXPRESSION "imports umad_init without a version.*does not depend on libibumad directly")
