# The Lua module through which the specs act as a host. It has its own copy of clua, whose calls to
# the allocator and the driver go through faults.c.
add_library(test_host MODULE test_host.c threads.c faults.c)
set_target_properties(test_host PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(test_host PRIVATE ${PROJECT_SOURCE_DIR}/bench/c)
target_link_libraries(test_host PRIVATE clua_objects)
target_link_options(test_host PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS calls.inc)
file(READ calls.inc calls)
string(REGEX MATCHALL "cl[A-Z][A-Za-z]+" wrapped "${calls}")
list(APPEND wrapped malloc calloc realloc aligned_alloc posix_memalign free)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(test_host PRIVATE ${wrapped})

add_library(test_values MODULE test_values.c)
set_target_properties(test_values PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(test_values PRIVATE clua_objects)

# The app that the specs of `clua record` run. It ends without releasing anything, as many do.
add_executable(recorded_app ../../record/app.c)
set_target_properties(recorded_app PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(recorded_app PRIVATE clua_settings)
