# What a host links beside libclua. One with a Lua of its own sets LUA_INCLUDE_DIR and LUA_LIBRARY.
find_package(Lua 5.4 EXACT REQUIRED)
find_package(OpenCL REQUIRED)
if(NOT TARGET clua::dependencies)
  add_library(clua::dependencies INTERFACE IMPORTED)
  target_include_directories(clua::dependencies INTERFACE ${LUA_INCLUDE_DIR})
  target_link_libraries(clua::dependencies INTERFACE ${LUA_LIBRARIES} OpenCL::OpenCL)
endif()
