# clua_add_specs(FOLDER [WORKING_DIRECTORY DIRECTORY] [ARGUMENTS ARGUMENT...])
#
# Adds each *_spec.lua file under FOLDER to CTest, with the label "clua". ARGUMENTS go to
# `clua test`, which runs in the current source folder by default.
function(clua_add_specs folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "" WORKING_DIRECTORY ARGUMENTS)
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "clua_add_specs: unknown arguments: ${given_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(folder "${folder}" ABSOLUTE)
  get_filename_component(working_directory "${given_WORKING_DIRECTORY}" ABSOLUTE)
  file(GLOB_RECURSE specs CONFIGURE_DEPENDS "${folder}/*_spec.lua")
  if(NOT specs)
    message(FATAL_ERROR "clua_add_specs: there is no *_spec.lua file in ${folder}")
  endif()
  foreach(spec IN LISTS specs)
    file(RELATIVE_PATH name "${CMAKE_SOURCE_DIR}" "${spec}")
    string(REPLACE " " "_" name "${name}")
    add_test(NAME "${name}" COMMAND clua::command test ${given_ARGUMENTS} "${spec}"
      WORKING_DIRECTORY "${working_directory}")
    set_tests_properties("${name}" PROPERTIES LABELS clua)
  endforeach()
endfunction()
