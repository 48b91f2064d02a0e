add_module_tests(service_tests LINKS control_server cluster)

foreach(scenario full_pipe log_file_that_blocks file_size_limit log_on_standard_output check_and_run_agree
    background create_config)
  add_test(NAME Process.${scenario} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/as-a-process ${scenario})
  set_tests_properties(Process.${scenario} PROPERTIES TIMEOUT 600
    ENVIRONMENT "IBSMD=$<TARGET_FILE:ibsmd>;IBSMCTL=$<TARGET_FILE:ibsmctl>")
endforeach()
