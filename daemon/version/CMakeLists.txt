set(source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
set(write ${CMAKE_COMMAND} -Dversion=${PROJECT_VERSION} -Doutput=${source} -P ${CMAKE_CURRENT_SOURCE_DIR}/write.cmake)
execute_process(COMMAND ${write})
add_custom_target(note_commit COMMAND ${write} BYPRODUCTS ${source} COMMENT "Noting the commit")

add_module(version FOLDERS daemon/version)
target_sources(version PRIVATE ${source})
set_target_properties(version PROPERTIES UNITY_BUILD OFF)
add_dependencies(version note_commit)
