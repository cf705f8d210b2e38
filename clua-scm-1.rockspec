rockspec_format = "3.0"
package = "clua"
version = "scm-1"
source = { url = "git+file://." } -- for `luarocks make` in a checkout
description = {
  summary = "A Lua-scriptable OpenCL toolkit",
  detailed = "Write, run, test and tune OpenCL kernels, and compute with arrays on any GPU or CPU.",
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5", "argparse", "busted", "dkjson", "lpeg" }
build = {
  type = "cmake",
  variables = {
    CMAKE_BUILD_TYPE = "Release",
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    CMAKE_INSTALL_LIBDIR = "c", -- LuaRocks takes everything in lib for a Lua module
    CLUA_MODULE_DIR = "$(LIBDIR)",
    LUA_INCLUDE_DIR = "$(LUA_INCDIR)",
  },
}
