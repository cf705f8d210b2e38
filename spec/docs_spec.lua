-- Runs the examples of the manual. On each page, a block whose first line is a comment with a file
-- name is saved as that file, and saved specs are run. The other Lua blocks run as one script, which
-- must print whatever follows a `-->`, in order.
local cl = require "clua"
local core = require "clua.core"
local files = require "clua.files"
local support = require "spec.support"

local function run_page(text)
  local folder <close> = support.folder()
  local script, has_specs = { 'local cl = require "clua"' }, false
  for language, block in text:gmatch "\n```(%w+)\n(.-\n)```" do
    local name = block:match "^[-/][-/] ([%w_/]+%.%a+)\n"
    if name then
      folder:write(name, block)
      has_specs = has_specs or name:find "_spec%.lua$"
    elseif language == "lua" then
      script[#script + 1] = block
    end
  end
  local source = table.concat(script, "\n")
  local output =
    support.succeeds(support.clua { folder:write("page.lua", source), cwd = folder.path })
  output = output:gsub("\t", " ")
  for expected in source:gmatch "%-%-> ([^\n]+)" do
    support.contains(output, expected)
    output = output:sub(select(2, output:find(expected, 1, true)) + 1)
  end
  if has_specs then
    support.succeeds(support.clua { "test", cwd = folder.path })
  end
end

describe("the examples in", function()
  local pages = { "README.md" }
  for _, name in ipairs(core.list_directory "docs") do
    if name:find "%.md$" then
      pages[#pages + 1] = "docs/" .. name
    end
  end
  table.sort(pages)
  for _, page in ipairs(pages) do
    local text = assert(files.read(page))
    if text:find "\n```lua\n" then
      it(page, function()
        if page == "docs/arrays.md" or page == "docs/devices.md" then
          cl.skip_unless "double"
        elseif page == "docs/memory.md" and not pcall(cl.svm, 1) then
          return pending "the device has no shared virtual memory"
        end
        run_page(text)
      end)
    end
  end
end)
