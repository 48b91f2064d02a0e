add_module(sa FOLDERS sa sa/records sa/state LINKS sm)
# Every record's file uses the same few names.
file(GLOB record_sources records/*.cpp)
set_source_files_properties(${record_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
