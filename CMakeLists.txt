cmake_minimum_required(VERSION 3.18)
project(clua VERSION 0.1.0 DESCRIPTION "A Lua-scriptable OpenCL toolkit" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" clua_is_top_level)
option(CLUA_INSTALL "Make the rules for installing and packing" ${clua_is_top_level})
option(CLUA_DEVELOP "Build what the specs and benchmarks need" OFF)
option(CLUA_WERROR "Treat warnings as errors" OFF)
set(CLUA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE AND clua_is_top_level)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
include(cmake/clua-dependencies.cmake)
include(cmake/clua-specs.cmake)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(EDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)

add_library(clua_settings INTERFACE)
target_include_directories(clua_settings INTERFACE src)
target_include_directories(clua_settings SYSTEM INTERFACE ${LUA_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(clua_settings INTERFACE
  _GNU_SOURCE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS XXH_INLINE_ALL
  CLUA_VERSION="${PROJECT_VERSION}")
target_compile_options(clua_settings INTERFACE
  -std=c11 -fvisibility=hidden -fno-plt -Wall -Wextra -Wshadow $<$<BOOL:${CLUA_WERROR}>:-Werror>)
target_link_libraries(clua_settings INTERFACE OpenCL::OpenCL Threads::Threads m ${CMAKE_DL_LIBS})
if(CLUA_SANITIZE)
  target_compile_options(clua_settings INTERFACE
    -fsanitize=${CLUA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(clua_settings INTERFACE -fsanitize=${CLUA_SANITIZE})
endif()

include(cmake/sources.cmake)
include(cmake/generated.cmake)
add_library(clua_objects OBJECT ${clua_library_sources} ${clua_generated_sources})
set_target_properties(clua_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(clua_objects PUBLIC clua_settings)

include(cmake/api-constants.cmake)
include(cmake/libraries.cmake)

# Neither library links Lua: the host or the interpreter brings its own. They stay loaded because
# driver threads may still call back into them after lua_close.
add_library(clua SHARED)
add_library(clua_module MODULE)
set_target_properties(clua PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(clua_module PROPERTIES PREFIX "" OUTPUT_NAME clua)
foreach(library clua clua_module)
  target_link_libraries(${library} PRIVATE clua_objects)
  target_link_options(${library} PRIVATE LINKER:-z,nodelete)
endforeach()
# Hosts see clua.h alone, installed or not.
configure_file(src/clua.h include/clua.h COPYONLY)
target_include_directories(clua INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(clua INTERFACE clua::dependencies)
add_library(clua::clua ALIAS clua)

add_executable(clua_command ${clua_command_sources})
set_target_properties(clua_command PROPERTIES OUTPUT_NAME clua EXPORT_NAME command)
target_link_libraries(clua_command PRIVATE clua_objects ${LUA_LIBRARIES})
add_executable(clua::command ALIAS clua_command)

# The prompt loads libedit by its versioned name, which differs between systems.
get_filename_component(edit_file ${EDIT_LIBRARY} REALPATH)
string(REGEX MATCH "libedit\\.so\\.[0-9]+" edit_name ${edit_file})
target_compile_definitions(clua_command PRIVATE CLUA_LIBEDIT="${edit_name}")
target_include_directories(clua_command SYSTEM PRIVATE ${EDIT_INCLUDE_DIR})

# The layer runs inside any app, so it links neither Lua nor an OpenCL loader. The command looks for
# it beside itself, then where a prefix that has moved would have it, and then where it was installed.
add_library(clua-record MODULE ${clua_layer_sources})
target_link_libraries(clua-record PRIVATE clua_settings)
target_link_options(clua-record PRIVATE LINKER:-z,nodelete LINKER:--as-needed LINKER:-z,defs)
add_dependencies(clua_command clua-record)
set(layer ${CMAKE_INSTALL_FULL_LIBDIR}/clua/libclua-record.so)
file(RELATIVE_PATH layer_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${layer})
target_compile_definitions(clua_command PRIVATE
  CLUA_LAYER_PATHS="libclua-record.so:${layer_from_command}:${layer}")

if(CLUA_INSTALL)
  include(cmake/install.cmake)
endif()

if(CLUA_DEVELOP)
  add_subdirectory(bench)
  target_link_libraries(bench_embed PRIVATE clua::clua)
  add_subdirectory(examples/host)
  target_link_libraries(simulation PRIVATE clua_settings)
  set_target_properties(simulation PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_subdirectory(spec/host/c)
endif()
