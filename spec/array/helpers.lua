-- What the specs of arrays share: contexts that stand in for other devices, and fewer builds.
local busted = require "busted"
local cl = require "clua"
local codegen = require "clua.codegen"
local traits = require "clua.traits"

local helpers = {}

local STAND_INS = {
  ["GPU kernels"] = { likes_long_runs = false },
  ["small groups"] = { likes_long_runs = false, max_group_size = 6 },
  ["little local memory"] = { likes_long_runs = false, local_memory_size = 300 },
  ["no doubles"] = { has_double = false },
  ["inexact division"] = { divides_exactly = false },
  ["no subnormals"] = { has_subnormals = false },
}

-- A new context that acts like one on the named kind of device.
function helpers.stand_in(name)
  return traits.override(cl.context(), assert(STAND_INS[name], name))
end

-- Describes the specs of `define(context)` on a stand-in.
function helpers.describe_on(name, subject, define)
  busted.describe(("%s (%s)"):format(subject, name), function()
    local context = helpers.stand_in(name)
    busted.teardown(function()
      context:close()
    end)
    define(context)
  end)
end

-- Until the result is closed, each generated source is replaced by `change(source, group)`.
function helpers.intercept_sources(change)
  local generate = codegen.generate
  rawset(codegen, "generate", function(...)
    local source, width, group, span = generate(...)
    return change(source, group), width, group, span
  end)
  return setmetatable({}, {
    __close = function()
      rawset(codegen, "generate", generate)
    end,
  })
end

-- The function of two values that applies one of Lua's operators.
function helpers.operator(symbol)
  return load(("local x, y = ... return x %s y"):format(symbol))
end

-- The arrays `a SYMBOL b` by symbol, which must have one type. They come from one kernel, in which
-- each operator has a copy of the operands, since a build costs far more than the elements do.
function helpers.apply_each(symbols, a, b)
  local context, shape = a.context, { #symbols, #a }
  local function repeated(operand)
    if type(operand) == "number" then
      return operand
    end
    return context:frombytes(operand:bytes():rep(#symbols), operand.type):reshape(shape)
  end
  local lefts, rights = repeated(a), repeated(b)
  local rows = context:tabulate(shape, "int", function(row)
    return row
  end)
  local merged
  for row, symbol in ipairs(symbols) do
    local result = helpers.operator(symbol)(lefts, rights)
    assert(not merged or merged.type == result.type, "the results differ in type")
    merged = merged and cl.where(rows:eq(row), result, merged) or result
  end
  local results = {}
  for row, symbol in ipairs(symbols) do
    results[symbol] = merged[row]
  end
  return results
end

-- The types that the device can compute with.
function helpers.usable(type_names)
  local usable = {}
  for _, name in ipairs(type_names) do
    if cl.supports "double" or not name:find "double" then
      usable[#usable + 1] = name
    end
  end
  return usable
end

-- Skips the spec if the device cannot compute with one of the types.
function helpers.need_types(...)
  if table.concat({ ... }):find "double" then
    cl.skip_unless "double"
  end
end

return helpers
