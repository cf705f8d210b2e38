-- Walks the reference, and tries each function with a surplus argument and an unknown option. It reads
-- types/clua itself, and not the table that is made from it.
local check = require "clua.check"
local cl = require "clua"
local core = require "clua.core"
local definitions = dofile "tools/definitions.lua"
local files = require "clua.files"
local refuses = require "spec.support.refuses"

local UNKNOWN = 'unknown option "no_such_option"; the options are: '
local OPERANDS = { ["clua.Unary"] = 1, ["clua.Binary"] = 2, ["clua.Ternary"] = 3 }

-- The parameters of each function without self, by class and name, and the operands of each ufunc.
local function read_reference()
  local sections, functions, ufuncs = definitions.read(), {}, {}
  local derived = "types/clua/derived.lua"
  table.insert(sections, definitions.parse(files.read(derived), derived))
  local function add(class, name, parameters)
    functions[class] = functions[class] or {}
    functions[class][name] = parameters
  end
  for _, section in ipairs(sections) do
    for _, class in ipairs(section.classes) do
      for _, entry in ipairs(class.functions) do
        add(class.name, entry.name, entry.parameters)
      end
      for _, field in ipairs(class.fields) do
        local list = field.type:match "^fun(%b())"
        if list and (class.name == "clua" or class.name == "clua.Array") then
          local first = class.name == "clua" and 1 or 2
          add(class.name, field.name, { table.unpack(definitions.members(list), first) })
        elseif OPERANDS[field.type] then
          ufuncs[field.name] = OPERANDS[field.type]
        end
      end
    end
  end
  for name, count in pairs(ufuncs) do
    local parameters = { table.unpack(definitions.members "(b: any, c: any)", 1, count - 1) }
    parameters[count] = { name = "options?", type = "clua.CallOptions" }
    add("clua.Array", name, parameters)
  end
  return functions, ufuncs
end

local function takes_options(parameter)
  for _, pattern in ipairs { "{", "Options$", "Region$", "Description", "Sizes$" } do
    if parameter.type:find(pattern) then
      return true
    end
  end
  return false
end

local function surplus_message(name, parameters)
  local names = {}
  for position, parameter in ipairs(parameters) do
    names[position] = parameter.name:gsub("%?$", "")
  end
  local limit = #names == 0 and "no arguments"
    or ("at most %d argument%s (%s)"):format(
      #names,
      #names == 1 and "" or "s",
      table.concat(names, ", ")
    )
  return ("%s takes %s, got %d"):format(name, limit, #names + 1)
end

-- `count` values, which are nil but for the last.
local function ending_in(value, count)
  return table.unpack({ [count] = value }, 1, count)
end

local functions, ufuncs = read_reference()

describe("declared arguments", function()
  local program, m, samples
  lazy_setup(function()
    program = cl.program "typedef struct { int a; } S; kernel void k(global S *x) {}"
    m = cl.array { { 1, 2 }, { 3, 4 } }
    samples = {
      ["clua"] = cl,
      ["clua.Api"] = cl.api,
      ["clua.Array"] = m,
      ["clua.Buffer"] = cl.buffer(4),
      ["clua.Context"] = m.context,
      ["clua.Device"] = m.context.device,
      ["clua.Event"] = m.context.queue:marker(),
      ["clua.Handle"] = m.context.handle,
      ["clua.Image"] = cl.supports "images" and cl.image { width = 1 },
      ["clua.Kernel"] = program.k,
      ["clua.LocalMemory"] = cl.local_memory(1),
      ["clua.LuaKernel"] = cl.kernel(function(out)
        out[1] = 1
      end),
      ["clua.Memory"] = cl.api.memory("int", 1),
      ["clua.Program"] = program,
      ["clua.Queue"] = m.context.queue,
      ["clua.Random"] = cl.random(1),
      ["clua.Sampler"] = cl.supports "images" and cl.sampler(),
      ["clua.Struct"] = program:struct "S",
      ["clua.Ufunc"] = cl.add,
    }
  end)

  for _, class in ipairs(check.sorted_keys(functions)) do
    it("are all that the functions of " .. class .. " take", function()
      local sample = samples[class]
      assert(sample ~= nil, "this spec needs a sample of " .. class)
      if not sample then
        return pending "the device has no images"
      end
      for name, parameters in pairs(functions[class]) do
        assert(core.is_guard(sample[name]), name .. " is declared, but is no guarded function")
        local function call(...)
          if class == "clua" or class == "clua.Api" then
            return sample[name](...)
          end
          return sample[name](sample, ...)
        end
        if #parameters == 0 or parameters[#parameters].name ~= "..." then
          refuses(surplus_message(name, parameters), call, ending_in(false, #parameters + 1))
        end
        for position, parameter in ipairs(parameters) do
          if takes_options(parameter) then
            refuses(name .. ": " .. UNKNOWN, call, ending_in({ no_such_option = 1 }, position))
          elseif parameter.type:find "%[%]$" or parameter.type == "clua.Shape" then
            local list = { 1, stray = 1 }
            refuses('must be a list, but has the key "stray"', call, ending_in(list, position))
          end
        end
      end
    end)
  end

  it("exist for every public function", function()
    for class, sample in pairs(samples) do
      local members = sample
      if class ~= "clua" and class ~= "clua.Api" then
        members = sample and (core.methods[core.class_of(sample)] or getmetatable(sample).__index)
      end
      for name, value in pairs(type(members) == "table" and members or {}) do
        if core.class_of(value) == "ufunc" then
          assert(ufuncs[name], name .. " is not declared as a ufunc")
        elseif type(value) == "function" and not (class == "clua.Api" and name:find "^cl") then
          assert(functions[class][name], ("%s.%s has no declaration"):format(class, name))
        end
      end
    end
  end)

  it("are all that each ufunc takes", function()
    for name, count in pairs(ufuncs) do
      local operands = { table.unpack({ m, m, m }, 1, count) }
      operands[count + 1] = { no_such_option = 1 }
      refuses(UNKNOWN .. "out", cl[name], table.unpack(operands))
      operands[count + 1], operands[count + 2] = {}, 1
      refuses(name .. " takes ", cl[name], table.unpack(operands))
    end
  end)

  it("are all that a launch takes", function()
    local x = cl.zeros(1, samples["clua.Struct"])
    for kernel, argument in pairs { [program.k] = x, [samples["clua.LuaKernel"]] = cl.zeros(1) } do
      for _, launch in ipairs { getmetatable(kernel).__call, kernel.enqueue, cl.run } do
        refuses("takes a range and 1 argument, got a range and 2", launch, kernel, 1, argument, 1)
        refuses(UNKNOWN, launch, kernel, { 1, no_such_option = 1 }, argument)
      end
    end
  end)

  it("are all that each function of OpenCL takes", function()
    for name, parameters in pairs(core.api_signatures()) do
      refuses(name .. " takes ", cl.api[name], ending_in(1, #parameters + 1))
    end
  end)

  it("are all that ctx:queue takes", function()
    local ctx = m.context
    refuses("queue takes at most 1 argument (options), got 2", ctx.queue, ctx, {}, 1)
    refuses("queue: " .. UNKNOWN .. "out_of_order", ctx.queue, ctx, { no_such_option = 1 })
  end)

  local assertions = { all_close = 3, all_equal = 3, agree = 3, for_all = 2, matches_snapshot = 3 }
  for _, name in ipairs(check.sorted_keys(assertions)) do
    it("are all that assert." .. name .. " takes, beside a message", function()
      local count = assertions[name]
      refuses(name .. " takes at most", assert[name], ending_in(1, count + 2))
      refuses(name .. " takes at most", assert[name], ending_in({}, count + 1))
      refuses(UNKNOWN, assert[name], ending_in({ no_such_option = 1 }, count))
    end)
  end

  it("leave no question answered in place of another", function()
    refuses("sum takes at most 1 argument (axis), got 2", m.sum, m, 2, { keepdims = true })
    refuses("var takes at most 1 argument (axis), got 2", m.var, m, 2, { ddof = 1 })
    refuses("sum takes at most 1 argument (axis), got 2", m.sum, m, 1, 2)
    refuses("reshape takes at most 1 argument (shape), got 2", m.reshape, m, -1, 1)
    refuses("matmul takes at most 2 arguments (a, b), got 3", cl.matmul, m, m, { out = m })
    refuses("cumsum takes at most 1 argument (axis), got 2", m.cumsum, m, 2, { exclusive = true })
    refuses('stop must be a number, got "int"', cl.arange, 5, "int", 2)
    refuses("arange takes", cl.arange, 5, "int", nil, 2)
  end)

  it("may be followed by nils, which do not hide a surplus", function()
    assert.same({ 4 }, m:reshape(4, nil, nil).shape)
    assert.same({ 2, 2 }, m:add(m, nil, nil, nil).shape)
    refuses("reshape takes at most 1 argument (shape), got 3", m.reshape, m, 4, nil, 1, nil)
  end)

  it("give each option its kinds", function()
    refuses("buffer: options must be a table, got 1", cl.buffer, 4, 1)
    refuses("sort: option descending must be a boolean, got 1", m.sort, m, { descending = 1 })
    refuses("option context must be a context, got a clua.array", cl.tuned, "x", { context = m })
    local lua_kernel = samples["clua.LuaKernel"]
    refuses("option queue must be a queue", cl.agree, 1, 1, { range = { 1, queue = lua_kernel } })
  end)

  it("reach the tables within options", function()
    refuses("tune, in tolerance: " .. UNKNOWN, cl.tune, { tolerance = { no_such_option = 1 } })
    refuses("tune, in program: " .. UNKNOWN, cl.tune, { program = { no_such_option = 1 } })
    refuses("agree, in range: " .. UNKNOWN, cl.agree, 1, 1, { range = { 1, no_such_option = 1 } })
    local queue = m.context.queue
    local gapped = { wait = { [2] = samples["clua.Event"], [4] = samples["clua.Event"] } }
    refuses("marker: option wait must be a list, but has the key", queue.marker, queue, gapped)
    refuses('axes must be a list, but has the key "length"', cl.irfft, m, { 1, length = 2 })
  end)

  it("take a list from table.pack", function()
    assert.has_no.errors(function()
      cl.wait(table.pack(samples["clua.Event"]))
    end)
    refuses('has the key "n"', cl.wait, { samples["clua.Event"], n = 2 })
  end)

  it("include no option that another would leave without effect", function()
    refuses("`runs` or `seconds`, but not both", cl.bench, print, { runs = 1, seconds = 1 })
    refuses("`tasks` cannot have one", cl.spread, { tasks = { 1 }, axis = 1, work = print })
    refuses("fine = false", cl.svm, 1, "int", { atomics = true, fine = false })
    refuses("its options in the same table", cl.image, { width = 1 }, { order = "r" })
    refuses('must be a list, but has the key "x"', cl.api.memory, "int", { 1, x = 2 })
    refuses('has the key "type"', cl.array, { 1, 2, type = "float" })
    refuses('group must be a list, but has the key "x"', program.k, { 1, group = { 1, x = 1 } }, m)
    refuses("the range of a histogram is two numbers", cl.histogram, m, 2, { range = { 0, 4, 5 } })
    refuses("there is none", cl.for_all, program.k, { rtol = 1 })
    refuses("unchecked is not for", cl.ufunc, "x", { unchecked = true })
    refuses(
      "got 2 arguments, and takes 1",
      samples["clua.LuaKernel"].source,
      samples["clua.LuaKernel"],
      m,
      m
    )
    refuses(
      "cl.global_id takes at most 1 argument",
      cl.kernel(function(a)
        a[1][1] = cl.global_id(1, 2)
      end),
      1,
      m
    )
    local out = cl.zeros(1, "cfloat")
    cl.complex(1, 2, { out = out })
    assert.same(cl.complex(1, 2), out[1])
  end)

  it("are checked with the line of a tail call in the error", function()
    for _, call in ipairs { "cl.for_all(3)", "cl.sum(m, 1, 2)", "m:sort(9)", "cl.random(1):bits()" } do
      local chunk = assert(load("local cl, m = ...\nreturn " .. call, "=tail"))
      assert.matches("^tail:2: ", select(2, pcall(chunk, cl, m)))
    end
  end)

  it("are checked without keeping a callback from yielding", function()
    local resume = coroutine.wrap(function()
      return cl.spread { devices = { m.context }, tasks = { 5 }, work = coroutine.yield }
    end)
    assert.equal(5, select(2, resume()))
    assert.same({ { 6 }, { 1 } }, { resume(6) })
  end)
end)
