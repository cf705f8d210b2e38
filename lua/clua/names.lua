--- Every public name, and where it lives: in C, or in a Lua module that is loaded on its first call,
--- which keeps start-up short. The operators, such as `cl.sin` and `a:sin()`, are the rows of
--- clua.codegen.operators. A class's other methods and fields are listed in its own C file.
local core = require "clua.core"

---@param module string
---@param name string
---@return function
local function lazy(module, name)
  local target
  return function(...)
    target = target or require(module)[name]
    return target(...)
  end
end

--- Makes a constructor use the context of its model, where that is an array.
---@param constructor function
---@return function
local function in_context_of_model(constructor)
  return function(model, type)
    local context = core.class_of(model) == "array" and model.context or core.default_context()
    return constructor(context, model, type)
  end
end

local function refuse_ordering()
  core.raise "`<` and its kin give one boolean, so they cannot compare arrays: use :lt, :le, :gt or :ge"
end

local function copy_rect(source, target, options)
  source.context.queue:copy(source, target, options):close()
  return target
end

return {
  --- `cl.name`
  module = {
    version = core.version,
    clock = core.clock,

    devices = lazy("clua.context", "list_devices"),
    init = lazy("clua.context", "init"),
    context = lazy("clua.context", "open"),
    default_context = core.default_context,
    queue = core.on_default(core.queue),
    wait = core.wait,
    wrap = core.wrap,

    run = lazy("clua.launch.run", "run"),
    local_memory = core.local_memory,
    null = core.null,
    ufunc = lazy("clua.compiler", "ufunc"),
    kernel = lazy("clua.compiler.kernel", "new"),
    remember_source = lazy("clua.compiler.source", "remember"),

    eager = core.eager,
    empty_like = in_context_of_model(core.constructors.empty_like),
    zeros_like = in_context_of_model(core.constructors.zeros_like),
    concat = lazy("clua.algorithms.concat", "concat"),

    checked = core.checked,
    allclose = lazy("clua.testing.compare", "allclose"),
    agree = lazy("clua.testing.differential", "agree"),
    for_all = lazy("clua.testing.property", "for_all"),
    capture_printf = lazy("clua.testing.capture", "printf"),
    supports = lazy("clua.testing.features", "supports"),
    skip_unless = lazy("clua.testing.features", "skip_unless"),

    bench = lazy("clua.measure.bench", "bench"),
    tune = lazy("clua.tune", "tune"),
    tuned = lazy("clua.tune", "tuned"),
    spread = lazy("clua.spread", "spread"),
  },

  --- `cl.name` is this module, which is loaded when the name is first read.
  submodules = { api = "clua.api" },

  --- `context:name(...)`, and `cl.name(...)` for the default context.
  of_contexts = {
    finish = core.methods.context.finish,
    stats = core.methods.context.stats,
    trim = core.methods.context.trim,
    user_event = core.user_event,
    program = lazy("clua.program", "new"),

    arange = core.constructors.arange,
    array = core.constructors.array,
    buffer = core.constructors.buffer,
    empty = core.constructors.empty,
    frombytes = core.constructors.frombytes,
    full = core.constructors.full,
    linspace = core.constructors.linspace,
    ones = core.constructors.ones,
    tabulate = core.constructors.tabulate,
    zeros = core.constructors.zeros,
    svm = core.svm,
    random = lazy("clua.algorithms.random", "new"),
    load = lazy("clua.npy", "load"),

    image = lazy("clua.image", "new"),
    image_formats = lazy("clua.image", "formats"),
    load_png = lazy("clua.image.png", "load"),
    sampler = core.sampler,
  },

  --- `array:name(...)`, and `cl.name(array, ...)`.
  of_arrays = {
    sum = lazy("clua.array.reductions", "sum"),
    prod = lazy("clua.array.reductions", "prod"),
    min = lazy("clua.array.reductions", "min"),
    max = lazy("clua.array.reductions", "max"),
    mean = lazy("clua.array.reductions", "mean"),
    var = lazy("clua.array.reductions", "var"),
    any = lazy("clua.array.reductions", "any"),
    all = lazy("clua.array.reductions", "all"),
    argmin = lazy("clua.array.reductions", "argmin"),
    argmax = lazy("clua.array.reductions", "argmax"),
    dot = lazy("clua.array.reductions", "dot"),

    cumsum = lazy("clua.algorithms.scan", "cumsum"),
    cumprod = lazy("clua.algorithms.scan", "cumprod"),
    sort = lazy("clua.algorithms.sort", "sort"),
    argsort = lazy("clua.algorithms.sort", "argsort"),
    take = lazy("clua.algorithms.indexing", "take"),
    scatter = lazy("clua.algorithms.indexing", "scatter"),
    select = lazy("clua.algorithms.select", "select"),
    nonzero = lazy("clua.algorithms.select", "nonzero"),
    histogram = lazy("clua.algorithms.histogram", "histogram"),

    matmul = lazy("clua.algorithms.matmul", "matmul"),
    fft = lazy("clua.algorithms.fft", "fft"),
    ifft = lazy("clua.algorithms.fft", "ifft"),
    rfft = lazy("clua.algorithms.fft", "rfft"),
    irfft = lazy("clua.algorithms.fft", "irfft"),
  },

  --- `object:name(...)`, by class.
  methods = {
    array = {
      astype = lazy("clua.array.convert", "astype"),
      source = core.source,
      save = lazy("clua.npy", "save"),
      save_png = lazy("clua.image.png", "save_array"),
    },
    buffer = { copy_rect = copy_rect },
    context = {
      run = lazy("clua.launch.run", "in_context"),
      empty_like = core.constructors.empty_like,
      zeros_like = core.constructors.zeros_like,
    },
    image = { save_png = lazy("clua.image.png", "save_image") },
    lua_kernel = { source = lazy("clua.compiler.kernel", "source") },
    queue = { marker = core.marker, barrier = core.barrier },
    ufunc = {
      reduce = lazy("clua.array.ufuncs", "reduce"),
      outer = lazy("clua.array.ufuncs", "outer"),
      accumulate = lazy("clua.algorithms.scan", "accumulate"),
    },
  },

  array_metamethods = {
    __eq = lazy("clua.array.convert", "equal"),
    __lt = refuse_ordering,
    __le = refuse_ordering,
  },

  --- The classes whose objects have the field `handle`, for the raw API.
  with_handles = "device context queue event executable kernel array buffer image sampler",

  --- `cl.name(...)` in a Lua function that is compiled for the device, and an error elsewhere.
  on_the_device = [[
    global_id local_id group_id global_size local_size num_groups barrier
    atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_xchg
    atomic_inc atomic_dec atomic_cmpxchg cross distance length normalize]],
}
