set(IBSMD_SYSTEM_DIR lib CACHE STRING "The folder that holds systemd/system and udev/rules.d")

install(FILES systemd/ibsmd.service systemd/ibsmd@.service DESTINATION ${IBSMD_SYSTEM_DIR}/systemd/system)
install(FILES udev/70-ibsmd.rules DESTINATION ${IBSMD_SYSTEM_DIR}/udev/rules.d)
install(FILES systemd/ibsmd.sysusers DESTINATION lib/sysusers.d RENAME ibsmd.conf)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES prometheus/ibsmd-alerts.yml grafana/ibsmd-dashboard.json TYPE DOC)

# The manual keeps the layout of the source tree, so that its links hold.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
foreach(page README CHANGELOG CONTRIBUTING SECURITY)
  install(FILES ${PROJECT_SOURCE_DIR}/${page}.md TYPE DOC)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/config/ibsmd.yaml DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)
install(FILES ${PROJECT_SOURCE_DIR}/daemon/api/openapi.yaml DESTINATION ${CMAKE_INSTALL_DOCDIR}/daemon/api)
install(FILES prometheus/ibsmd-alerts.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging/prometheus)
install(FILES grafana/ibsmd-dashboard.json DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging/grafana)

file(GLOB completions CONFIGURE_DEPENDS completions/*.bash)
foreach(completion IN LISTS completions)
  cmake_path(GET completion STEM program)
  install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${program})
endforeach()
