cmake_minimum_required(VERSION 3.18)
project(simulation LANGUAGES C)

if(NOT TARGET clua::clua)
  find_package(clua REQUIRED)
endif()

add_executable(simulation simulation.c)
target_link_libraries(simulation PRIVATE clua::clua)
