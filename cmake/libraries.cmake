# Random123's Philox runs on the device, so its headers are embedded as one preprocessed text. INLINE
# comes from kernels/algorithms/common.h.
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
execute_process(
  COMMAND ${CMAKE_C_COMPILER} -E -P -x c -D__OPENCL_VERSION__=120 -DR123_USE_PHILOX_64BIT=0
    -DR123_STATIC_INLINE=INLINE "-DR123_FORCE_INLINE(declaration)=declaration"
    ${RANDOM123_INCLUDE_DIR}/Random123/philox.h
  OUTPUT_VARIABLE philox_text RESULT_VARIABLE philox_status)
if(NOT philox_status EQUAL 0)
  message(FATAL_ERROR "Cannot preprocess Random123/philox.h")
endif()
file(CONFIGURE OUTPUT ${generated}/random123/philox.h CONTENT "${philox_text}" @ONLY)
embed_files(embedded_random123 ${generated}/random123 philox.h)
target_sources(clua_objects PRIVATE ${generated}/embedded_random123.c)

# CLBlast is loaded on first use, so only its header is needed here.
find_path(CLBLAST_INCLUDE_DIR clblast_c.h REQUIRED)
find_path(VKFFT_INCLUDE_DIR vkFFT.h REQUIRED)
target_include_directories(clua_objects SYSTEM PRIVATE ${CLBLAST_INCLUDE_DIR} ${VKFFT_INCLUDE_DIR})

# VkFFT is one large header that mostly writes kernel text. Optimising or instrumenting it would
# take minutes and gain nothing. Its code is not paged in until a script makes a plan.
set(libraries_baseline ${PROJECT_SOURCE_DIR}/bench/c/libraries/main.c)
set_source_files_properties(src/libraries/vkfft.c ${libraries_baseline} PROPERTIES
  COMPILE_OPTIONS "-O0;-g0;-fno-sanitize=all")

if(CLUA_DEVELOP AND NOT CLUA_SANITIZE)
  find_library(CLBLAST_LIBRARY clblast REQUIRED)
  add_executable(bench_libraries ${libraries_baseline})
  set_target_properties(bench_libraries PROPERTIES OUTPUT_NAME libraries RUNTIME_OUTPUT_DIRECTORY bench)
  target_include_directories(bench_libraries SYSTEM PRIVATE ${CLBLAST_INCLUDE_DIR} ${VKFFT_INCLUDE_DIR})
  target_link_libraries(bench_libraries PRIVATE clua_settings ${CLBLAST_LIBRARY})
endif()
