add_module_tests(control_tests LINKS control ctl cluster)

foreach(scenario socket commands cabling tenants map settings trace dumps)
  add_test(NAME Ibsmctl.${scenario} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/over-socket ${scenario})
  set_tests_properties(Ibsmctl.${scenario} PROPERTIES TIMEOUT 600
    ENVIRONMENT "IBSMD=$<TARGET_FILE:ibsmd>;IBSMCTL=$<TARGET_FILE:ibsmctl>")
endforeach()
