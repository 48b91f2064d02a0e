add_module_tests(api_tests LINKS api cluster)

foreach(scenario clients refusals certificates)
  add_test(NAME Api.${scenario} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/over-https ${scenario})
  set_tests_properties(Api.${scenario} PROPERTIES TIMEOUT 600
    ENVIRONMENT "IBSMD=$<TARGET_FILE:ibsmd>;IBSMCTL=$<TARGET_FILE:ibsmctl>")
endforeach()
