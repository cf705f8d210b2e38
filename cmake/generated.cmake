# Generates the C files that embed lua/ and kernels/.
set(generated ${PROJECT_BINARY_DIR}/generated)

# The assembler reads the files, so editing one costs a single small compile.
function(embed_files table folder pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/${pattern})
  set(text "#include \"base/modules.h\"\n")
  set(entries "")
  set(paths "")
  foreach(file IN LISTS files)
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

embed_files(embedded_modules ${PROJECT_SOURCE_DIR}/lua *.lua)
embed_files(embedded_kernels ${PROJECT_SOURCE_DIR}/kernels *)

set(clua_generated_sources ${generated}/embedded_modules.c ${generated}/embedded_kernels.c)
