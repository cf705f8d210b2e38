# Each file in c/ is a plain C baseline, built as bench/NAME.
file(GLOB baselines CONFIGURE_DEPENDS c/*.c)
foreach(source IN LISTS baselines)
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(bench_${name} PRIVATE clua_settings)
endforeach()
