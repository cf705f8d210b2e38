---@meta
--- Measuring, tuning and several devices

---@class clua
local cl = {}

--- Seconds on a clock that never goes back, from an arbitrary start. It does not wait for the device.
---@return number
function cl.clock() end

--- Times a function on the device, after warming it up.
---@param action function
---@param options? clua.BenchOptions
---@return clua.Timing
function cl.bench(action, options) end

--- Searches a kernel's defines, group sizes, argument values and compiler options for the fastest that is right, and stores it.
---@param options clua.TuneOptions
---@return clua.TuneResult
function cl.tune(options) end

--- The stored winner for this device: something to call as a kernel, and its parameters, values and options.
---@param name string
---@param options? { store?: string, context?: clua.Context }
---@return function
---@return table<string, any>
function cl.tuned(name, options) end

--- Runs independent pieces of a job on several devices. Also returns how much each took.
---@param options clua.SpreadOptions
---@return any
---@return integer[]
function cl.spread(options) end

---@class clua.BenchOptions
---@field warmup? integer Runs that do not count; 2 by default.
---@field runs? integer In place of `seconds`. By default as many as fit, from 5 to 1,000.
---@field seconds? number 0.2 by default.
---@field bytes? number Moved by one run.
---@field flops? number Done by one run.

---@class clua.Timing
---@field seconds number The median time for which the device was busy.
---@field spread number Half the distance between the quartiles.
---@field min number
---@field max number
---@field wall number The median time on the host's clock, waiting included.
---@field runs integer
---@field gbps? number
---@field gflops? number

---@class clua.TuneOptions
---@field name string Under which the winner is stored.
---@field program string|clua.ProgramDescription
---@field kernel? string Needed if the program has several.
---@field parameters? table<string, any[]> Values for each define, and for `group`.
---@field values? table<string, any[]> Parameters that are not defines, for the functions among `arguments`.
---@field options? string[] Compiler options to try after the program's own, as the parameter `options`.
---@field where? fun(parameters: table): any Which combinations to try.
---@field range integer|clua.Range|fun(parameters: table): any
---@field arguments any[] A function among them is called with the parameters.
---@field expected? table<integer|"svm", any> The right contents, by argument position; `false` for any.
---@field reference? table<string, any> Parameters that are known to be right, for the outputs that `expected` leaves out.
---@field tolerance? { rtol?: number, atol?: number, ulp?: number } As for `cl.allclose`.
---@field seconds? number Stop after about this long.
---@field store? string `"clua-tuning.json"` by default.
---@field progress? boolean|fun(outcome: clua.Outcome, done: integer, total: integer, best: clua.Outcome?)

---@class clua.Outcome
---@field parameters table<string, any>
---@field seconds? number
---@field problem? string Why it was skipped.
---@field resumed? boolean It is from an earlier run of the same search.

---@class clua.TuneResult
---@field parameters table<string, any>
---@field seconds number
---@field outcomes clua.Outcome[]
---@field complete boolean Whether every candidate was tried.

---@class clua.SpreadOptions
---@field devices? any[] Selectors, devices or contexts; all devices by default.
---@field slabs? clua.Array|clua.Array[] Arrays to cut along `axis`.
---@field axis? integer Of the slabs; 1 by default.
---@field tasks? any[] In place of `slabs`: one piece for each.
---@field setup? fun(context: clua.Context): any Runs once for each device; its result is `piece.state`.
---@field work fun(piece: { context: clua.Context, from: integer, to: integer, state: any }, ...): any
---@field reduce? clua.Ufunc|fun(a: any, b: any): any Combines the results, in order.
