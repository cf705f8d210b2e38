-- Installs clua in each way that the manual gives, outside the checkout, and does the main job with
-- the result. Most ways build all of clua, so `./dev packages` runs this and `./dev test` does not.
local core = require "clua.core"
local files = require "clua.files"
local support = require "spec.support"

local PROJECT = {
  ["kernels/saxpy.cl"] = [[
kernel void saxpy(float a, global const float *x, global float *y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}]],
  ["spec/saxpy_spec.lua"] = [[
require "clua.busted"
local cl = require "clua"
describe("saxpy.cl", function()
  it("adds a scaled vector", function()
    local y = cl.array({ 10, 20, 30 }, "float")
    cl.program({ files = { "kernels/saxpy.cl" } }).saxpy(#y, tonumber(os.getenv "FACTOR" or 2), { 1, 2, 3 }, y)
    assert.all_close({ 12, 24, 36 }, y)
  end)
end)]],
  ["sum.lua"] = 'print(require("clua").arange(101):sum())',
  ["host.cpp"] = [[
#include <clua.h>
#include <iostream>
#include <lua.hpp>
int main() {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    clua_options options{};
    clua_array array;
    if (clua_open(L, &options) || luaL_loadstring(L, "return require('clua').zeros { 2, 3 }") ||
        clua_pcall(L, 0, 1, 0) || clua_to_mem(L, -1, &array))
        return 1;
    std::cout << array.type << ' ' << array.shape[1] << '\n';
    lua_close(L);
    return clReleaseMemObject(array.memory);
}]],
}

local CONSUMER = [[
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C CXX)
%s
add_subdirectory(host)
add_executable(from_cpp host.cpp)
target_link_libraries(from_cpp PRIVATE clua::clua)
enable_testing()
clua_add_specs(spec)
]]

local Project = {}
Project.__index = Project

-- A user's project in a scratch folder, with `prefix` beside it.
local function new_project()
  local folder = support.folder(PROJECT)
  for _, name in ipairs(core.list_directory "examples/host") do
    folder:write("host/" .. name, files.read("examples/host/" .. name))
  end
  local environment = { MAKEFLAGS = "-j2" }
  return setmetatable({ folder = folder, path = folder.path, environment = environment }, Project)
end

function Project:__close()
  self.folder:close()
end

function Project:try(...)
  return support.execute { cwd = self.path, env = self.environment, ... }
end

function Project:run(...)
  return support.succeeds(self:try(...))
end

-- The command must pass, and must fail once the spec is wrong.
function Project:runs_specs(...)
  self:run(...)
  local result = self:try("FACTOR=3", ...)
  assert.not_equal(0, result.status)
  support.contains(result.out .. result.err, "saxpy_spec.lua", "39")
end

function Project:uses_command(command)
  assert.equal("5050\n", self:run(command, "sum.lua"))
  support.contains(self:run(command, "build", "kernels/saxpy.cl"), "saxpy(")
  self:runs_specs(command, "test")
  self:run(command, "record", "-o", "recorded", "--", support.build .. "/recorded_app", "plain")
  support.contains(self:run(command, "test", "recorded"), "1 success")
end

function Project:uses_module(folder)
  self.environment.LUA_CPATH_5_4 = folder .. "/?.so;;"
  assert.equal("5050\n", self:run("lua5.4", "sum.lua"))
  self:runs_specs("busted", "--lua=lua5.4")
end

function Project:runs_hosts(simulation, from_cpp)
  support.contains(self:run(simulation, "host/forces.lua", 3), "    3 |  ..::")
  assert.equal("float 3\n", self:run(from_cpp))
end

function Project:uses_pkg_config(prefix)
  local package = self:run("find", prefix, "-name", "clua.pc"):gsub("\n", "")
  self.environment.PKG_CONFIG_PATH = files.folder_of(package)
  local flags =
    [[$(pkg-config --cflags --libs clua) -Wl,-rpath,$(pkg-config --variable=libdir clua)]]
  self:run("sh", "-c", "cc -Wall -Wextra -Werror host/simulation.c -o simulation " .. flags)
  self:run("sh", "-c", "c++ -std=c++11 -pedantic -Wall -Werror host.cpp -o from_cpp " .. flags)
  self:runs_hosts("./simulation", "./from_cpp")
end

function Project:uses_cmake(how_to_get_clua, ...)
  self.folder:write("CMakeLists.txt", CONSUMER:format(how_to_get_clua))
  self:run("cmake", "-G", "Ninja", "-B", "my build", ...)
  self:run("cmake", "--build", "my build")
  self:runs_hosts("my build/host/simulation", "my build/from_cpp")
  self:runs_specs("sh", "-c", "cd 'my build' && ctest -L clua --output-on-failure")
end

function Project:uses_prefix(prefix)
  self:uses_command(prefix .. "/bin/clua")
  self:uses_module(prefix .. "/lib/lua/5.4")
  self:uses_pkg_config(prefix)
  self:uses_cmake("find_package(clua 0.1 REQUIRED)", "-DCMAKE_PREFIX_PATH=" .. prefix)
end

-- A repository with the files of the working tree.
function Project:copy_checkout()
  local copy = self.path .. "/checkout"
  local listing =
    support.succeeds(support.execute { "git", "ls-files", "-z", "-co", "--exclude-standard" })
  for name in listing:gmatch "[^\0]+" do
    self.folder:write("checkout/" .. name, files.read(name) or "")
  end
  self:run("git", "-C", copy, "init", "-q")
  self:run("git", "-C", copy, "add", "-A")
  self:run("git", "-C", copy, "-c", "user.name=spec", "-c", "user.email=", "commit", "-qm", "Copy")
  return copy
end

describe("clua, installed by", function()
  it("cmake --install, works after the prefix has moved", function()
    local project <close> = new_project()
    project:run("cmake", "--install", support.build, "--prefix", project.path .. "/first")
    project:run("mv", "first", "prefix")
    project:uses_prefix(project.path .. "/prefix")
    local page =
      project:try("groff", "-ww", "-man", "-Tascii", "-P-cbu", "prefix/share/man/man1/clua.1")
    assert.equal("", page.err)
    for option in project:run("prefix/bin/clua", "--help"):gmatch "%-%-%l+" do
      support.contains(page.out, option)
    end
  end)

  it("cmake --install, gives an editor its definitions", function()
    local project <close> = new_project()
    project:run("cmake", "--install", support.build, "--prefix", project.path .. "/prefix")
    local types = project.path .. "/prefix/share/clua/types"
    project.folder:write("edited/.luarc.json", ('{ "workspace.library": ["%s"] }'):format(types))
    project.folder:write(
      "edited/script.lua",
      'local cl = require "clua"\nprint(cl.exp(cl.zeros(3)):sum())\nprint(cl.zeors(3))\n'
    )
    local function check(folder)
      local log = project.path .. "/log"
      return project:try(
        "lua-language-server",
        "--check",
        folder,
        "--checklevel",
        "Warning",
        "--logpath",
        log
      ).out
    end
    support.contains(check(types), "no problems found")
    support.contains(
      check(project.path .. "/edited"),
      "Undefined field `zeors`",
      "1 problems found"
    )
  end)

  it("its .deb, works", function()
    local project <close> = new_project()
    project:run("cpack", "--config", support.build .. "/CPackConfig.cmake", "-B", "packed")
    local package =
      project:run("find", "./packed", "-maxdepth", 1, "-name", "clua_*.deb"):gsub("\n", "")
    support.contains(
      project:run("dpkg-deb", "--field", package, "Depends"),
      "liblua5.4",
      "libopencl1"
    )
    support.contains(project:run("apt-get", "install", "--simulate", package), "Inst clua")
    project:run("dpkg-deb", "--extract", package, "root")
    project:uses_prefix(project.path .. "/root/usr")
  end)

  it("LuaRocks, works", function()
    local project <close> = new_project()
    local tree = project.path .. "/rocks"
    -- The system's packages stand in for the rocks that it depends on.
    local make = "cd checkout && luarocks --lua-version=5.4 --tree=../rocks make --deps-mode=none"
    project:copy_checkout()
    project:run("sh", "-c", make)
    project:run("rm", "-rf", "checkout")
    assert.same({ "clua.so" }, core.list_directory(tree .. "/lib/lua/5.4"))
    project:uses_command(tree .. "/bin/clua")
    project:uses_module(tree .. "/lib/lua/5.4")
    local rock =
      project:run("luarocks", "--lua-version=5.4", "--tree=rocks", "show", "--rock-dir", "clua")
    project:uses_pkg_config((rock:gsub("\n", "")))
  end)

  it("FetchContent from a git URL, works", function()
    local project <close> = new_project()
    project:uses_cmake(([[
include(FetchContent)
FetchContent_Declare(clua GIT_REPOSITORY "file://%s" GIT_TAG HEAD)
FetchContent_MakeAvailable(clua)]]):format(project:copy_checkout()))
    local built = project.path .. "/my build/_deps/clua-build"
    project:uses_command(built .. "/clua")
    project:uses_module(built)
  end)
end)
