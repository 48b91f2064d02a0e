find_package(Boost 1.81 REQUIRED COMPONENTS json)

add_module(control FOLDERS daemon/control daemon/control/actions daemon/control/queries
  daemon/control/tenants  LINKS commands daemon Boost::json)
# Few units, since each must read Boost.JSON.
set_target_properties(control PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
