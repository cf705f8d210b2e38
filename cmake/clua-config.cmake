# Gives the targets clua::clua and clua::command, and the function clua_add_specs.
include("${CMAKE_CURRENT_LIST_DIR}/clua-dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/clua-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/clua-specs.cmake")
