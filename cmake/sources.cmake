# Every file that is compiled into clua, by folder.
function(list_files variable folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  set(${variable} ${${variable}} ${ARGN} PARENT_SCOPE)
endfunction()

# The C of the library, the Lua module and the command.
list_files(clua_library_sources src
  clua.c)
list_files(clua_library_sources src/api
  call.c callbacks.c crossing.c extents.c functions.c handle.c inputs.c kernels.c mailbox.c
  mappings.c objects.c on_buffer.c open.c platform.c pointer.c queries.c)
list_files(clua_library_sources src/base
  error.c modules.c object.c options.c signature.c state.c tokens.c types.c value.c)
list_files(clua_library_sources src/clang
  library.c open.c types.c)
list_files(clua_library_sources src/compiler
  bounds.c open.c variant.c)
list_files(clua_library_sources src/embed
  api.c shared.c)
list_files(clua_library_sources src/graph
  array.c assign.c buffer.c compare.c construct.c free_list.c index.c layout.c map.c members.c
  node.c open.c operands.c plan.c plan_kernel.c reduce.c storage.c table.c threshold.c ufunc.c
  unread.c view.c)
list_files(clua_library_sources src/image
  colour.c format.c image.c open.c pixels.c png.c sampler.c)
list_files(clua_library_sources src/launch
  arguments.c checked.c footprint.c guarded_copy.c kernel.c launch.c local_memory.c open.c
  private_memory.c range.c sanitizer.c sharing.c)
list_files(clua_library_sources src/libraries
  fft.c gemm.c open.c vkfft.c)
list_files(clua_library_sources src/memory
  open.c options.c regions.c svm.c transfers.c)
list_files(clua_library_sources src/os
  c_locale.c capture.c clock.c dynamic.c files.c fork.c guard_pages.c lock.c open.c pages.c
  process.c replace.c server.c spawn.c threads.c watchdog.c worker.c)
list_files(clua_library_sources src/runtime
  block.c command.c contents.c context.c device.c device_fields.c event.c exit_guard.c faults.c
  host_memory.c host_view.c info.c lifecycle.c object_fields.c pinned.c poison.c pool.c profile.c
  program.c queue.c submit.c traits.c transfer.c user_event.c)
list_files(clua_library_sources src/testing
  byte_order.c open.c overlay.c settle.c trampoline.c unwritten.c)

# The C of the command alone.
list_files(clua_command_sources src/cli
  line_editor.c main.c remote_exit.c)
list_files(clua_command_sources src/os
  app.c command.c interrupt.c)

# The C of the layer that `clua record` puts into an app.
list_files(clua_layer_sources src/record
  builds.c events.c handles.c kernels.c launches.c layer.c memory.c message.c)
list_files(clua_layer_sources src/os
  spool.c)

# The Lua modules, which are embedded as text.
list_files(clua_lua_files lua/clua
  check.lua context.lua files.lua init.lua literal.lua names.lua numbers.lua remote.lua signatures.lua
  traits.lua)
list_files(clua_lua_files lua/clua/algorithms
  concat.lua fft.lua histogram.lua indexing.lua matmul.lua operands.lua programs.lua random.lua
  scan.lua select.lua sort.lua)
list_files(clua_lua_files lua/clua/api
  init.lua native.lua)
list_files(clua_lua_files lua/clua/array
  complex.lua convert.lua format.lua generated.lua reductions.lua ufuncs.lua)
list_files(clua_lua_files lua/clua/cli
  build.lua completion.lua devices.lua init.lua prompt.lua record.lua script.lua starter.lua test.lua)
list_files(clua_lua_files lua/clua/codegen
  comparison.lua expression.lua faults.lua init.lua lanes.lua map.lua memory.lua operators.lua
  plan.lua reduce.lua rules.lua types.lua typing.lua writer.lua)
list_files(clua_lua_files lua/clua/compiler
  arithmetic.lua arrays.lua bounds.lua calls.lua checks.lua convert.lua expressions.lua flow.lua
  functions.lua geometry.lua helpers.lua init.lua inputs.lua integers.lua kernel.lua lexer.lua
  library.lua limits.lua loops.lua mathematics.lua parser.lua precision.lua scope.lua source.lua
  spans.lua statements.lua storage.lua ufunc.lua unit.lua values.lua variables.lua work_items.lua)
list_files(clua_lua_files lua/clua/coverage
  init.lua report.lua)
list_files(clua_lua_files lua/clua/func
  call.lua caller.lua init.lua)
list_files(clua_lua_files lua/clua/image
  init.lua png.lua unwritten.lua)
list_files(clua_lua_files lua/clua/instrument
  accesses.lua atomics.lua built_ins.lua clang.lua declarations.lua expressions.lua functions.lua
  groups.lua images.lua pointers.lua points.lua predefined.lua rewriter.lua shadows.lua
  signatures.lua statements.lua stored.lua syntax.lua twin.lua)
list_files(clua_lua_files lua/clua/launch
  enums.lua modes.lua ranges.lua run.lua tables.lua views.lua)
list_files(clua_lua_files lua/clua/measure
  bench.lua profile.lua units.lua)
list_files(clua_lua_files lua/clua/npy
  dtypes.lua header.lua init.lua)
list_files(clua_lua_files lua/clua/program
  binary.lua build.lua built_ins.lua cache.lua catalog.lua compile.lua computed.lua constants.lua
  declarations.lua envelope.lua fingerprint.lua flags.lua init.lua inline.lua layouts.lua log.lua
  macros.lua precision.lua prelude.lua preprocess.lua presence.lua private.lua probe.lua reach.lua
  search.lua signature.lua sources.lua spirv.lua survey.lua tokens.lua typedefs.lua
  parsed_types.lua parts.lua)
list_files(clua_lua_files lua/clua/record
  builds.lua data.lua guesses.lua init.lua jobs.lua launch.lua memories.lua project.lua replay.lua
  session.lua sources.lua specs.lua stability.lua text.lua)
list_files(clua_lua_files lua/clua/sanitizer
  allow.lua format.lua init.lua memories.lua plan.lua report.lua tally.lua trial.lua twins.lua unwritten.lua)
list_files(clua_lua_files lua/clua/spread
  init.lua schedule.lua)
list_files(clua_lua_files lua/clua/testing
  busted.lua capture.lua cases.lua compare.lua copies.lua differential.lua features.lua
  generate.lua image_cases.lua pictures.lua pixels.lua property.lua settle.lua shrink.lua
  single_functions.lua snapshot.lua tail_calls.lua)
list_files(clua_lua_files lua/clua/testing/reports
  json.lua junit.lua results.lua tap.lua text.lua)
list_files(clua_lua_files lua/clua/testing/runner
  bodiless.lua discovery.lua fork.lua hooks.lua identity.lua in_process.lua init.lua ledger.lua
  observer.lua output.lua report.lua supervisor.lua traces.lua transcript.lua worker.lua
  changes.lua inputs.lua watch.lua)
list_files(clua_lua_files lua/clua/tune
  choices.lua init.lua journal.lua operands.lua outputs.lua space.lua store.lua trial.lua)

# The OpenCL C, which is embedded as text.
list_files(clua_kernel_files kernels/algorithms
  common.h histogram.cl indexing.h random.cl scan_lines.cl scan_tiles.cl scatter.cl select.cl
  sort_buckets.cl sort_keys.h sort_radix.cl sort_range.h sort_rows.cl sort_short.cl take.cl)
list_files(clua_kernel_files kernels/clua
  complex.h)
list_files(clua_kernel_files kernels/sanitizer
  barriers.h bounds.h images.h races.h state.h)

# A module or a kernel that is left out would only be missed at run time.
if(CLUA_DEVELOP)
  file(GLOB_RECURSE unlisted CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    src/*.c lua/*.lua kernels/*.cl kernels/*.h)
  list(REMOVE_ITEM unlisted
    ${clua_library_sources} ${clua_command_sources} ${clua_layer_sources} ${clua_lua_files}
    ${clua_kernel_files})
  if(unlisted)
    message(FATAL_ERROR "Add these files to cmake/sources.cmake: ${unlisted}")
  endif()
endif()
