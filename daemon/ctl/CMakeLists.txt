find_package(Boost 1.81 REQUIRED COMPONENTS json)

add_module(control_server FOLDERS daemon/ctl/server LINKS control)

pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
add_module(ctl FOLDERS daemon/ctl daemon/ctl/render
  LINKS commands text version Boost::json CLI11::CLI11 fmt::fmt PkgConfig::archive)
set_source_files_properties(client.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The map is one page. Its scripts share one scope, and run in this order.
set(map_scripts helpers.js fabric.js groups.js layout.js wording.js drawing.js panel.js main.js)
list(TRANSFORM map_scripts PREPEND map/)
set(map_script "")
foreach(script IN LISTS map_scripts)
  file(READ ${script} text)
  string(APPEND map_script "\n${text}")
endforeach()
file(READ map/style.css map_style)
file(READ map/page.html map_page)
string(CONFIGURE "${map_page}" map_page @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS map/page.html map/style.css ${map_scripts})
configure_file(map.cpp.in map.cpp @ONLY)
target_sources(ctl PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/map.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/map.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(ibsmctl main.cpp)
target_link_libraries(ibsmctl PRIVATE ctl)
set_target_properties(ibsmctl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/daemon)
install(TARGETS ibsmctl)
