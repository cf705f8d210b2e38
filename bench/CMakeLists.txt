# The plain C baselines, each built from c/NAME.c as bench/NAME.
foreach(name embed floor launch opencl)
  add_executable(bench_${name} c/${name}.c)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(bench_${name} PRIVATE clua_settings)
endforeach()
