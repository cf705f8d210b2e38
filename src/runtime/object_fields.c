/* The info fields of everything but devices and platforms. Queries that answer with a handle are
 * getters of the classes. */
#include "runtime/info.h"

#define FIELD(prefix, name, kind)                                                                  \
    { #name, CL_##prefix##_##name, INFO_##kind, NULL }
#define NAMED(prefix, name, kind, names)                                                           \
    { #name, CL_##prefix##_##name, INFO_##kind, names }

const InfoField context_fields[] = {
    FIELD(CONTEXT, REFERENCE_COUNT, INTEGER),
    FIELD(CONTEXT, NUM_DEVICES, INTEGER),
    FIELD(CONTEXT, PROPERTIES, SIZES),
    {0},
};

const InfoName queue_properties[] = {{"out_of_order", CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
                                     {"profiling", CL_QUEUE_PROFILING_ENABLE},
                                     {"on_device", CL_QUEUE_ON_DEVICE},
                                     {"on_device_default", CL_QUEUE_ON_DEVICE_DEFAULT},
                                     {0}};

const InfoField queue_fields[] = {
    FIELD(QUEUE, REFERENCE_COUNT, INTEGER),
    NAMED(QUEUE, PROPERTIES, FLAGS, queue_properties),
    FIELD(QUEUE, PROPERTIES_ARRAY, SIZES),
    {0},
};

#define COMMAND(name)                                                                              \
    { #name, CL_COMMAND_##name }
static const InfoName commands[] = {COMMAND(NDRANGE_KERNEL),
                                    COMMAND(TASK),
                                    COMMAND(NATIVE_KERNEL),
                                    COMMAND(READ_BUFFER),
                                    COMMAND(WRITE_BUFFER),
                                    COMMAND(COPY_BUFFER),
                                    COMMAND(READ_IMAGE),
                                    COMMAND(WRITE_IMAGE),
                                    COMMAND(COPY_IMAGE),
                                    COMMAND(COPY_IMAGE_TO_BUFFER),
                                    COMMAND(COPY_BUFFER_TO_IMAGE),
                                    COMMAND(MAP_BUFFER),
                                    COMMAND(MAP_IMAGE),
                                    COMMAND(UNMAP_MEM_OBJECT),
                                    COMMAND(MARKER),
                                    COMMAND(ACQUIRE_GL_OBJECTS),
                                    COMMAND(RELEASE_GL_OBJECTS),
                                    COMMAND(READ_BUFFER_RECT),
                                    COMMAND(WRITE_BUFFER_RECT),
                                    COMMAND(COPY_BUFFER_RECT),
                                    COMMAND(USER),
                                    COMMAND(BARRIER),
                                    COMMAND(MIGRATE_MEM_OBJECTS),
                                    COMMAND(FILL_BUFFER),
                                    COMMAND(FILL_IMAGE),
                                    COMMAND(SVM_FREE),
                                    COMMAND(SVM_MEMCPY),
                                    COMMAND(SVM_MEMFILL),
                                    COMMAND(SVM_MAP),
                                    COMMAND(SVM_UNMAP),
                                    COMMAND(SVM_MIGRATE_MEM),
                                    {0}};

const InfoField event_fields[] = {
    NAMED(EVENT, COMMAND_TYPE, ENUM, commands),
    FIELD(EVENT, REFERENCE_COUNT, INTEGER),
    {0},
};

const InfoField profiling_fields[] = {
    {"time_queued", CL_PROFILING_COMMAND_QUEUED, INFO_INTEGER, NULL},
    {"time_submit", CL_PROFILING_COMMAND_SUBMIT, INFO_INTEGER, NULL},
    {"time_start", CL_PROFILING_COMMAND_START, INFO_INTEGER, NULL},
    {"time_end", CL_PROFILING_COMMAND_END, INFO_INTEGER, NULL},
    {"time_complete", CL_PROFILING_COMMAND_COMPLETE, INFO_INTEGER, NULL},
    {0},
};

#define FLAG(name)                                                                                 \
    { #name, CL_MEM_##name }
static const InfoName memory_flags[] = {FLAG(READ_WRITE),
                                        FLAG(WRITE_ONLY),
                                        FLAG(READ_ONLY),
                                        FLAG(USE_HOST_PTR),
                                        FLAG(ALLOC_HOST_PTR),
                                        FLAG(COPY_HOST_PTR),
                                        FLAG(HOST_WRITE_ONLY),
                                        FLAG(HOST_READ_ONLY),
                                        FLAG(HOST_NO_ACCESS),
                                        FLAG(KERNEL_READ_AND_WRITE),
                                        {0}};
static const InfoName memory_types[] = {
    {"buffer", CL_MEM_OBJECT_BUFFER},
    {"image1d", CL_MEM_OBJECT_IMAGE1D},
    {"image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY},
    {"image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER},
    {"image2d", CL_MEM_OBJECT_IMAGE2D},
    {"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY},
    {"image3d", CL_MEM_OBJECT_IMAGE3D},
    {"pipe", CL_MEM_OBJECT_PIPE},
    {0},
};

/* `type` and `size` are taken by what an array or a buffer shows. */
const InfoField memory_fields[] = {
    {"mem_type", CL_MEM_TYPE, INFO_ENUM, memory_types},
    {"mem_size", CL_MEM_SIZE, INFO_INTEGER, NULL},
    NAMED(MEM, FLAGS, FLAGS, memory_flags),
    FIELD(MEM, HOST_PTR, INTEGER),
    FIELD(MEM, MAP_COUNT, INTEGER),
    FIELD(MEM, REFERENCE_COUNT, INTEGER),
    FIELD(MEM, OFFSET, INTEGER),
    FIELD(MEM, USES_SVM_POINTER, BOOL),
    FIELD(MEM, PROPERTIES, SIZES),
    {0},
};

const InfoField image_fields[] = {
    FIELD(IMAGE, ELEMENT_SIZE, INTEGER), FIELD(IMAGE, ROW_PITCH, INTEGER),
    FIELD(IMAGE, SLICE_PITCH, INTEGER),  FIELD(IMAGE, WIDTH, INTEGER),
    FIELD(IMAGE, HEIGHT, INTEGER),       FIELD(IMAGE, DEPTH, INTEGER),
    FIELD(IMAGE, ARRAY_SIZE, INTEGER),   FIELD(IMAGE, NUM_MIP_LEVELS, INTEGER),
    FIELD(IMAGE, NUM_SAMPLES, INTEGER),  {0},
};

static const InfoName addressing_modes[] = {{"none", CL_ADDRESS_NONE},
                                            {"clamp_to_edge", CL_ADDRESS_CLAMP_TO_EDGE},
                                            {"clamp", CL_ADDRESS_CLAMP},
                                            {"repeat", CL_ADDRESS_REPEAT},
                                            {"mirrored_repeat", CL_ADDRESS_MIRRORED_REPEAT},
                                            {0}};
static const InfoName filter_modes[] = {
    {"nearest", CL_FILTER_NEAREST}, {"linear", CL_FILTER_LINEAR}, {0}};

const InfoField sampler_fields[] = {
    FIELD(SAMPLER, REFERENCE_COUNT, INTEGER),
    FIELD(SAMPLER, NORMALIZED_COORDS, BOOL),
    NAMED(SAMPLER, ADDRESSING_MODE, ENUM, addressing_modes),
    NAMED(SAMPLER, FILTER_MODE, ENUM, filter_modes),
    FIELD(SAMPLER, PROPERTIES, SIZES),
    {0},
};

const InfoField program_fields[] = {
    FIELD(PROGRAM, REFERENCE_COUNT, INTEGER),
    FIELD(PROGRAM, NUM_DEVICES, INTEGER),
    FIELD(PROGRAM, SOURCE, STRING),
    FIELD(PROGRAM, IL, BYTES),
    FIELD(PROGRAM, BINARY_SIZES, SIZES),
    FIELD(PROGRAM, NUM_KERNELS, INTEGER),
    FIELD(PROGRAM, KERNEL_NAMES, STRING),
    FIELD(PROGRAM, SCOPE_GLOBAL_CTORS_PRESENT, BOOL),
    FIELD(PROGRAM, SCOPE_GLOBAL_DTORS_PRESENT, BOOL),
    {0},
};

static const InfoName build_states[] = {{"success", CL_BUILD_SUCCESS},
                                        {"none", (cl_uint)CL_BUILD_NONE},
                                        {"error", (cl_uint)CL_BUILD_ERROR},
                                        {"in_progress", (cl_uint)CL_BUILD_IN_PROGRESS},
                                        {0}};
static const InfoName binary_types[] = {{"none", CL_PROGRAM_BINARY_TYPE_NONE},
                                        {"compiled_object", CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT},
                                        {"library", CL_PROGRAM_BINARY_TYPE_LIBRARY},
                                        {"executable", CL_PROGRAM_BINARY_TYPE_EXECUTABLE},
                                        {0}};

const InfoField build_fields[] = {
    NAMED(PROGRAM, BUILD_STATUS, ENUM, build_states),
    FIELD(PROGRAM, BUILD_OPTIONS, STRING),
    FIELD(PROGRAM, BUILD_LOG, STRING),
    NAMED(PROGRAM, BINARY_TYPE, ENUM, binary_types),
    FIELD(PROGRAM, BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, INTEGER),
    {0},
};

const InfoField kernel_fields[] = {
    FIELD(KERNEL, FUNCTION_NAME, STRING),
    FIELD(KERNEL, NUM_ARGS, INTEGER),
    FIELD(KERNEL, REFERENCE_COUNT, INTEGER),
    FIELD(KERNEL, ATTRIBUTES, STRING),
    {0},
};

const InfoField group_fields[] = {
    FIELD(KERNEL, WORK_GROUP_SIZE, INTEGER),
    FIELD(KERNEL, COMPILE_WORK_GROUP_SIZE, SIZES),
    FIELD(KERNEL, PREFERRED_WORK_GROUP_SIZE_MULTIPLE, INTEGER),
    FIELD(KERNEL, LOCAL_MEM_SIZE, INTEGER),
    FIELD(KERNEL, PRIVATE_MEM_SIZE, INTEGER),
    FIELD(KERNEL, GLOBAL_WORK_SIZE, SIZES),
    {0},
};

static const InfoName spaces[] = {{"global", CL_KERNEL_ARG_ADDRESS_GLOBAL},
                                  {"local", CL_KERNEL_ARG_ADDRESS_LOCAL},
                                  {"constant", CL_KERNEL_ARG_ADDRESS_CONSTANT},
                                  {"private", CL_KERNEL_ARG_ADDRESS_PRIVATE},
                                  {0}};
static const InfoName accesses[] = {{"read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY},
                                    {"write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY},
                                    {"read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE},
                                    {"none", CL_KERNEL_ARG_ACCESS_NONE},
                                    {0}};
static const InfoName qualifiers[] = {{"const", CL_KERNEL_ARG_TYPE_CONST},
                                      {"restrict", CL_KERNEL_ARG_TYPE_RESTRICT},
                                      {"volatile", CL_KERNEL_ARG_TYPE_VOLATILE},
                                      {"pipe", CL_KERNEL_ARG_TYPE_PIPE},
                                      {0}};

const InfoField argument_fields[] = {
    {"name", CL_KERNEL_ARG_NAME, INFO_STRING, NULL},
    {"type_name", CL_KERNEL_ARG_TYPE_NAME, INFO_STRING, NULL},
    {"space", CL_KERNEL_ARG_ADDRESS_QUALIFIER, INFO_ENUM, spaces},
    {"access", CL_KERNEL_ARG_ACCESS_QUALIFIER, INFO_ENUM, accesses},
    {"qualifiers", CL_KERNEL_ARG_TYPE_QUALIFIER, INFO_FLAGS, qualifiers},
    {0},
};
