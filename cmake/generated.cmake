# Generates the C files that embed lua/ and kernels/.
set(generated ${PROJECT_BINARY_DIR}/generated)

# The assembler reads the files, so editing one costs a single small compile. Their names
# follow `folder`, and are relative to it.
function(embed_files table folder)
  set(text "#include \"base/modules.h\"\n")
  set(entries "")
  set(paths "")
  foreach(file IN LISTS ARGN)
    set(name ${file})
    if(file MATCHES "\\.lua$")
      string(REGEX REPLACE "(/init)?\\.lua$" "" name ${file})
      string(REPLACE "/" "." name ${name})
    endif()
    string(MAKE_C_IDENTIFIER "${table}_${file}" symbol)
    string(APPEND text "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${folder}/${file}\\\"\\n.byte 0\\n.popsection\");\n"
      "extern const char ${symbol}[] __attribute__((visibility(\"hidden\")));\n")
    string(APPEND entries "    {\"${name}\", ${symbol}},\n")
    list(APPEND paths ${folder}/${file})
  endforeach()
  file(CONFIGURE OUTPUT ${generated}/${table}.c
    CONTENT "${text}const EmbeddedFile ${table}[] = {\n${entries}    {0},\n};\n" @ONLY)
  set_source_files_properties(${generated}/${table}.c PROPERTIES OBJECT_DEPENDS "${paths}")
endfunction()

list(TRANSFORM clua_lua_files REPLACE "^lua/" "" OUTPUT_VARIABLE modules)
list(TRANSFORM clua_kernel_files REPLACE "^kernels/" "" OUTPUT_VARIABLE kernels)
embed_files(embedded_modules ${PROJECT_SOURCE_DIR}/lua ${modules})
embed_files(embedded_kernels ${PROJECT_SOURCE_DIR}/kernels ${kernels})

set(clua_generated_sources ${generated}/embedded_modules.c ${generated}/embedded_kernels.c)
