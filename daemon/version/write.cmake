# Run at each build. `git archive` puts the commit in place of the next line's pattern.
set(commit "$Format:%h$")
if(commit MATCHES "Format")
  execute_process(COMMAND git -C ${CMAKE_CURRENT_LIST_DIR} describe --always --dirty --exclude=*
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/version.cpp.in ${output} @ONLY)
