--- Operators, ufuncs and reductions of arrays.
local core = require "clua.core"
local operators = require "clua.codegen.operators"

local REDUCTIONS = "sum prod min max mean var any all argmin argmax dot"

local function refuse_ordering()
  core.raise "`<` and its kin give one boolean, so they cannot compare arrays: use :lt, :le, :gt or :ge"
end

---@param export clua.Exporter
return function(export)
  local cl, lazy = export.cl, export.lazy
  local methods, metatable = core.methods.array, core.metatables.array

  for name, operator in pairs(operators) do
    cl[name] = core.ufunc(name, operator.arity, operator)
    methods[name] = cl[name]
    if operator.metamethod then
      metatable[operator.metamethod] = core.metamethod(cl[name])
    end
  end
  metatable.__eq = lazy("clua.array.convert", "equal")
  metatable.__lt, metatable.__le = refuse_ordering, refuse_ordering

  for name in REDUCTIONS:gmatch "%S+" do
    methods[name] = lazy("clua.array.reductions", name)
    cl[name] = methods[name]
  end
  core.methods.ufunc.reduce = lazy("clua.array.ufuncs", "reduce")
  core.methods.ufunc.outer = lazy("clua.array.ufuncs", "outer")
  methods.astype = lazy("clua.array.convert", "astype")
  methods.source = core.source
  cl.eager = core.eager
  cl.eager(os.getenv "CLUA_EAGER" == "1")

  for _, name in ipairs { "zeros_like", "empty_like" } do
    cl[name] = function(model, type)
      local context = core.class_of(model) == "array" and model.context or core.default_context()
      return core.constructors[name](context, model, type)
    end
  end
  cl.complex = require("clua.array.complex").constructor(cl.complex)
end
