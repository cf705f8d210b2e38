---@meta clua.core
--- The C side as the Lua side sees it. Each function is described where src/ defines it, and
--- spec/modules_spec.lua compares these names with the ones that C registers.

---@class clua.Core
---@field version string
---@field module_names string[] of the Lua modules that are built in
---@field methods table<string, table<string, any>> by class, such as "array"
---@field fields table<string, table<string, function>> by class
---@field metatables table<string, table<string, any>> by class
---@field constructors table<string, function> of arrays and buffers; each takes a context first
---@field complex_metatable table
---@field scalar_names string[]
---@field poison string the four bytes with which checked mode fills fresh memory
---@field most_operands integer of a ufunc
---@field narrow_limit integer the largest size that compiled kernels count in an `int`
---@field fault_record clua.FaultRecord
---@field null userdata
---@field layer_paths string in the command: where its layer may be from its folder, between colons
local core = {}

--- A text of OpenCL C that libclang has parsed.
---@class clua.Parse
---@field declarations fun(self: clua.Parse): clua.Syntax[]
---@field tree fun(self: clua.Parse, cursor: userdata): clua.Syntax
---@field close fun(self: clua.Parse)

--- A built OpenCL program. The optional fields are queries to the driver.
---@class clua.Executable
---@field kernel_names? string separated by semicolons
---@field source? string
---@field il? string
---@field build_log? string
---@field build_options? string
---@field build_status? string
---@field binary_type? string
---@field is_same_as fun(self: clua.Executable, other: clua.Executable): boolean
---@field handle clua.Handle
---@field binary fun(self: clua.Executable): string
---@field close fun(self: clua.Executable)

--- Records the commands of all queues until it is closed.
---@class clua.Profile
---@field take fun(self: clua.Profile): clua.Command[], integer
---@field close fun(self: clua.Profile)

--- An operator for given types of operands.
---@class clua.Rule
---@field close fun(self: clua.Rule)

--- The argument through which a compiled Lua kernel reports its faults.
---@class clua.FaultRecord
---@field close fun(self: clua.FaultRecord)

--- Closing it restores standard output.
---@class clua.Redirection
---@field close fun(self: clua.Redirection)

--- Ends the process, unless it is closed in time.
---@class clua.Deadline
---@field close fun(self: clua.Deadline)

--- The app that `clua record` runs.
---@class clua.App
---@field wait fun(self: clua.App): integer?, integer, integer?
---@field close fun(self: clua.App)

--- Where a view lies, in bytes.
---@class clua.Placement
---@field storage lightuserdata
---@field first integer
---@field stop integer
---@field dense boolean
---@field strides integer[]
---@field read_only? string the reason

-- Errors, modes and guards: src/base

--- Raises an error at the nearest line of the user's code.
---@param message string
function core.raise(message) end

--- A short description for messages. It runs no user code.
---@param value any
---@return string
function core.describe(value) end

--- The class of a clua object, such as "array", and whether it is open.
---@param value any
---@return string?
---@return boolean?
function core.class_of(value) end

---@return number
function core.clock() end

--- This and the next three set a mode if one is given, and return what it was.
---@param on? boolean
---@return boolean
function core.eager(on) end

---@param on? boolean
---@return boolean
function core.checked(on) end

---@param on? boolean
---@return boolean
function core.sanitizes(on) end

---@param name string
---@return string?
function core.module_text(name) end

---@param words string[]
---@param input string
---@return boolean succeeded
---@return string output
---@return string errors
function core.run_program(words, input) end

---@param library string
---@param text string
---@param arguments string[]
---@return clua.Parse? parse
---@return string problem
---@return integer position
function core.parse(library, text, arguments) end

---@param memory clua.Array|clua.Buffer
---@return lightuserdata root
---@return integer offset
---@return integer size
---@return boolean is_read_only
function core.extent(memory) end

---@param queue clua.Queue
---@param buffer clua.Buffer
function core.clear(queue, buffer) end

---@param kernel clua.Kernel
---@param position integer
---@param memory any
---@return integer
function core.local_bytes(kernel, position, memory) end

---@param bytes string
---@param holds_floats? boolean
---@param word integer
---@return string?
function core.replace_unwritten(bytes, holds_floats, word) end

---@param before string
---@param after string
---@param other_before string
---@param other_after string
---@return boolean
function core.outcomes_differ(before, after, other_before, other_after) end

---@param on? boolean
---@return boolean
function core.owns_signals(on) end

--- The text of a file under kernels/.
---@param path string
---@return string?
function core.shipped_kernel(path) end

--- Wraps `target` so that each call is checked against `signatures[owner][name]`.
---@param target function
---@param owner string
---@param name string
---@param receivers integer
---@return function
function core.guard(target, owner, name, receivers) end

---@param members table<string, any>
---@param owner string
---@param receivers integer
function core.guard_all(members, owner, receivers) end

---@param value any
---@return boolean
function core.is_guard(value) end

--- Nothing unless it names a built-in type.
---@param name any
---@return clua.TypeInfo?
function core.type_info(name) end

---@param name string
---@param size integer
---@param fields table[]
---@param is_partial? boolean
---@return clua.Struct
function core.struct_type(name, size, fields, is_partial) end

--- Iterates over each token's spelling, gap, first byte, last byte and line.
---@param text string
---@return fun(): string, string, integer, integer, integer
function core.tokens(text) end

---@param text string
---@return clua.Directive[]
---@return table<string, integer>
function core.outline(text) end

-- Files and processes: src/os

---@param text string
---@return string
function core.hash(text) end

--- After the kind come the size and the time of the last change, or else the problem and its number.
---@param path string
---@return "file"|"directory"|"other"|nil
---@return any
---@return any
function core.stat(path) end

---@param path string
---@return string[]?
---@return string?
function core.list_directory(path) end

---@param path string
---@return boolean?
---@return string?
function core.make_directory(path) end

---@param start string
---@return string?
---@return string?
function core.make_private_directory(start) end

---@param path string
---@return boolean?
---@return string?
function core.change_directory(path) end

---@param path string
---@return string?
---@return string?
function core.real_path(path) end

---@param path string
---@return boolean?
---@return string?
function core.touch(path) end

---@param path string
---@param ... string
---@return boolean?
---@return string?
function core.replace_file(path, ...) end

---@param path string
---@param mode "read"|"write"|"try"
---@return file*|false|nil
---@return string?
---@return integer?
function core.lock_file(path, mode) end

---@param file file*
---@return clua.Redirection
function core.redirect_output(file) end

---@param file file*
---@return string
function core.path_of_file(file) end

---@param file file*
function core.empty_file(file) end

---@return integer
function core.process_id() end

---@param name string
---@param value? string
function core.set_environment(name, value) end

---@param seconds number
function core.sleep(seconds) end

--- The numeric address that answered, or nil and the reason.
---@param host string
---@param port string
---@return string?
---@return string
function core.reach_server(host, port) end

---@param stdin file*
---@return boolean?
---@return string?
function core.hide_input(stdin) end

---@param address string
---@param port string
---@param name string
---@return boolean
function core.watch_server(address, port, name) end

---@param seconds integer
---@param message string
---@return clua.Deadline
function core.deadline(seconds, message) end

--- This end of a socket, and in the supervisor the worker's id.
---@return integer
---@return integer?
function core.fork() end

---@param socket integer
---@param text string
---@return boolean
function core.send(socket, text) end

---@param socket integer
---@return string?
function core.receive(socket) end

---@param sockets integer[]
---@param seconds number
---@return table<integer, boolean>
---@return boolean
function core.poll(sockets, seconds) end

---@param socket integer
function core.hang_up(socket) end

---@param id integer
---@param at_once boolean
function core.stop_worker(id, at_once) end

--- Its exit status, or nil and the name of the signal that ended it.
---@param id integer
---@return integer?
---@return string?
function core.wait_for_worker(id) end

-- Only in the clua command: src/cli

---@return clua.LineEditor?
function core.line_editor() end

---@param on boolean
function core.guard_exit(on) end

---@param words string[]
---@param socket_path string
---@return clua.App?
---@return string
---@return integer
function core.start_app(words, socket_path) end

---@param number integer
function core.end_by_signal(number) end

-- Contexts, queues and programs: src/runtime

---@return clua.Device[]
function core.devices() end

---@param device clua.Device
---@return string? path of the library that drives it
function core.driver_file(device) end

---@param device clua.Device
---@param is_double boolean
---@param memory_limit? integer
---@return clua.Context
function core.context(device, is_double, memory_limit) end

---@return clua.Context
function core.default_context() end

---@param context clua.Context
function core.set_default_context(context) end

--- Turns `context:f(...)` into `cl.f(...)`.
---@param method function
---@return function
function core.on_default(method) end

---@param subject clua.Context|clua.Device
---@return clua.Traits
function core.traits(subject) end

---@param context clua.Context
---@param changes table<string, boolean|integer>
function core.override_traits(context, changes) end

---@param context clua.Context
---@param options? table
---@return clua.Queue
function core.queue(context, options) end

---@param queue clua.Queue
---@param options? table
---@return clua.Event
function core.marker(queue, options) end

---@param queue clua.Queue
---@param options? table
---@return clua.Event
function core.barrier(queue, options) end

---@param context clua.Context
---@return clua.Event
function core.user_event(context) end

---@param events clua.Event|clua.Event[]
function core.wait(events) end

--- This and the next four return the program, its log and the name of the status.
---@param context clua.Context
---@param source string
---@param options string
---@return clua.Executable|false
---@return string
---@return string
function core.build(context, source, options) end

---@param context clua.Context
---@param source string
---@param options string
---@param headers clua.Executable[]
---@param header_names string[]
---@return clua.Executable|false
---@return string
---@return string
function core.compile(context, source, options, headers, header_names) end

---@param context clua.Context
---@param objects clua.Executable[]
---@param options string
---@return clua.Executable|false
---@return string
---@return string
function core.link(context, objects, options) end

---@param context clua.Context
---@param binary string
---@param options string
---@return clua.Executable|false
---@return string
---@return string
function core.load_binary(context, binary, options) end

---@param context clua.Context
---@param il string
---@param options string
---@return clua.Executable|false
---@return string
---@return string
function core.load_il(context, il, options) end

---@param context clua.Context
---@param source string
---@return clua.Executable
function core.header(context, source) end

---@param context clua.Context
function core.count_cache_hit(context) end

---@return clua.Profile
function core.profile() end

---@param name string
---@param start number
function core.profile_build(name, start) end

---@param place string
---@param message string
---@return integer
function core.fault_site(place, message) end

-- Arrays: src/graph

---@param name string
---@param arity integer
---@param definition table
---@param delegate? clua.LuaKernel
---@return clua.Ufunc
function core.ufunc(name, arity, definition, delegate) end

---@param ufunc clua.Ufunc
---@return clua.Operator
function core.definition_of(ufunc) end

---@param ufunc clua.Ufunc
---@return function
function core.metamethod(ufunc) end

---@param id integer
---@param result string
---@param operands string[]
---@param gathers table
---@param may_fault? boolean
---@param fault_message? string
---@return clua.Rule
function core.rule(id, result, operands, gathers, may_fault, fault_message) end

---@param array clua.Array
---@param axis integer?
---@param rule clua.Rule
---@param freedom "any order"|"associative"|"in order"
---@param identity any
---@param empty_is_identity boolean?
---@param name string
---@return clua.Array
function core.reduce(array, axis, rule, freedom, identity, empty_is_identity, name) end

---@param array clua.Array
---@param axis integer?
---@param identity clua.Rule
---@return clua.Array
function core.positions(array, axis, identity) end

---@param array clua.Array
---@return string?
function core.source(array) end

---@param memory clua.Array|clua.Buffer
---@return clua.Placement
function core.placement(memory) end

---@param memory clua.Array|clua.Buffer
---@return clua.Buffer
function core.whole_storage(memory) end

---@param memory clua.Array|clua.Buffer
---@return clua.Array
function core.words(memory) end

---@param list table
---@param before clua.Array
---@param after clua.Array
function core.update_table(list, before, after) end

--- Collects unread expressions in `list`, or with nil stops. Returns the list that was in use.
---@param list clua.Array[]?
---@return clua.Array[]?
function core.watch_unread(list) end

---@param expected any
---@param actual any
---@param rtol number?
---@param atol number?
---@param ulp number?
---@return clua.Mismatch?
function core.compare(expected, actual, rtol, atol, ulp) end

---@param expected any
---@param actual any
---@param rtol number?
---@param atol number?
---@param ulp number?
---@param pixels integer
---@return string
function core.mark_differences(expected, actual, rtol, atol, ulp, pixels) end

-- Other memory: src/memory and src/image

---@param context clua.Context
---@param ... any
---@return clua.Array
function core.svm(context, ...) end

---@param context clua.Context
---@param model table
---@return clua.Image
function core.image(context, model) end

---@param context clua.Context
---@param options { kind: string, access?: string }
---@return clua.ImageFormat[]
function core.image_formats(context, options) end

---@param kind integer
---@param order integer
---@param channel_type integer
---@return clua.ImageFormat?
---@return string
function core.name_image(kind, order, channel_type) end

---@param context clua.Context
---@param options? clua.SamplerOptions
---@return clua.Sampler
function core.sampler(context, options) end

---@param context clua.Context
---@param bytes string
---@param name string
---@return clua.Array
function core.decode_png(context, bytes, name) end

---@param samples clua.Array
---@param channels integer
---@param name string
---@return string
function core.encode_png(samples, channels, name) end

-- Launches: src/launch and src/compiler

---@param executable clua.Executable
---@param name string
---@return table[]
function core.parameters(executable, name) end

---@param executable clua.Executable
---@param name string
---@param description table
---@param program? table
---@return clua.Kernel
function core.kernel(executable, name, description, program) end

---@param count integer
---@param type? clua.Type
---@return clua.LocalMemory
function core.local_memory(count, type) end

---@param a clua.Array|clua.Buffer
---@param b clua.Array|clua.Buffer
---@return "all"|"some"|nil
function core.sharing(a, b) end

---@return boolean
function core.settle_checks() end

---@param kind "kernel"|"ufunc"
---@param name string
---@param arity integer
---@param definition table
---@return clua.LuaKernel
function core.compiled(kind, name, arity, definition) end

---@param compiled clua.LuaKernel
---@return table
function core.compiled_definition(compiled) end

---@param value any
---@return boolean
function core.is_narrow(value) end

---@param steps table
---@param range any
---@return boolean
function core.bounds_hold(steps, range) end

-- Libraries: src/libraries

---@param a clua.Array
---@param b clua.Array
---@return clua.Array?
function core.gemm(a, b) end

--- Nothing unless it is given a dense complex array, as it must be to work in place.
---@param array any
---@param axes integer[]?
---@param is_inverse boolean
---@param in_place? boolean
---@return clua.Array?
function core.fft(array, axes, is_inverse, in_place) end

---@param out clua.Array
---@param input clua.Array
---@param axis integer
---@param pairs_rows? boolean
function core.real_fft(out, input, axis, pairs_rows) end

---@return string
function core.philox_source() end

-- The raw API: src/api

---@return table<string, any>
function core.api() end

---@return table<string, table>
function core.api_signatures() end

---@param status integer
---@return string
function core.status_name(status) end

---@param handle clua.Handle
---@param ... any
---@return any
function core.wrap(handle, ...) end

---@param object any
---@return clua.Handle
function core.handle_of(object) end

-- Testing: src/testing

---@param memory clua.Array|clua.Buffer
---@return lightuserdata
---@return integer
function core.allocation(memory) end

---@param buffer clua.Buffer
---@param model clua.Array|clua.Buffer
---@param first integer
---@return clua.Array|clua.Buffer
function core.overlay(buffer, model, first) end

---@return clua.Context[]
function core.finishable_contexts() end

---@param all boolean
function core.set_user_events(all) end

---@param bytes string
---@param period integer
---@param offsets_and_widths integer[]
---@return string
function core.reverse_bytes(bytes, period, offsets_and_widths) end

---@param target function|table
---@return function
function core.trampoline(target) end

return core
