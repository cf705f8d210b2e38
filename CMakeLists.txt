cmake_minimum_required(VERSION 3.18)
project(clua VERSION 0.1.0 DESCRIPTION "A Lua-scriptable OpenCL toolkit" LANGUAGES C)

option(CLUA_WERROR "Treat warnings as errors" OFF)
set(CLUA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_package(Lua 5.4 EXACT REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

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

include(cmake/generated.cmake)
file(GLOB library_sources CONFIGURE_DEPENDS src/*.c src/*/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(clua_objects OBJECT ${library_sources} ${clua_generated_sources})
set_target_properties(clua_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(clua_objects PUBLIC clua_settings)

# An area of src/ says in its own area.cmake what else it needs or builds.
file(GLOB area_files CONFIGURE_DEPENDS src/*/area.cmake)
foreach(area_file IN LISTS area_files)
  include(${area_file})
endforeach()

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

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(clua_command ${command_sources})
set_target_properties(clua_command PROPERTIES OUTPUT_NAME clua)
target_link_libraries(clua_command PRIVATE clua_objects ${LUA_LIBRARIES})

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_subdirectory(bench)
endif()
