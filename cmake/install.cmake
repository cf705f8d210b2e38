# The rules for `cmake --install` and `cpack`. What they install works under any prefix.
set(CLUA_MODULE_DIR lib/lua/5.4 CACHE STRING "Where to install the Lua module, under the prefix")
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/clua)

install(TARGETS clua clua_command EXPORT clua-targets)
install(TARGETS clua_module DESTINATION ${CLUA_MODULE_DIR})
install(TARGETS clua-record DESTINATION ${CMAKE_INSTALL_LIBDIR}/clua)
install(FILES src/clua.h TYPE INCLUDE)
install(FILES docs/clua.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY types/clua DESTINATION ${CMAKE_INSTALL_DATADIR}/clua/types)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN ".*" EXCLUDE PATTERN clua.1 EXCLUDE)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(clua-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT clua-targets NAMESPACE clua:: DESTINATION ${package_dir})
install(FILES cmake/clua-config.cmake cmake/clua-dependencies.cmake cmake/clua-specs.cmake
  ${PROJECT_BINARY_DIR}/clua-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN LUA_LIBRARIES " " lua_libraries)
configure_file(cmake/clua.pc.in clua.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/clua.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The clua project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Write, run, test and tune OpenCL kernels from Lua.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded on first use, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libedit2, lua-argparse, lua-dkjson, lua-lpeg")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "pocl-opencl-icd | opencl-icd, lua-busted, clang, libclang1, libclblast1, libspng0, liblua5.4-dev, ocl-icd-opencl-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lua5.4")
if(clua_is_top_level)
  include(CPack)
endif()
