#include "record/builds.h"

#include <stdlib.h>

#include "os/spool.h"
#include "record/driver.h"
#include "record/handles.h"
#include "record/message.h"

typedef struct Program {
    Entry entry;
    size_t build;
} Program;

typedef void(CL_CALLBACK *Notify)(cl_program program, void *data);

size_t build_of(cl_program program) {
    handles_lock();
    const Program *known = handles_find(ENTRY_PROGRAM, (uintptr_t)program);
    size_t build = known ? known->build : 0;
    handles_unlock();
    return build;
}

static void remember(cl_program program, size_t build) {
    handles_put(&(Program){{.key = (uintptr_t)program, .kind = ENTRY_PROGRAM}, build}.entry,
                sizeof(Program));
}

/* A program from a binary has no source. */
static void add_source(Message *message, cl_program program) {
    size_t size = 0;
    if (driver.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size) != CL_SUCCESS) return;
    char *source = calloc(size + 1, 1);
    if (source &&
        driver.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL) == CL_SUCCESS)
        message_text(message, "source", source);
    free(source);
}

static size_t send_build(Message *message) {
    message_send(message);
    return strtoul(message->answer, NULL, 10);
}

static size_t describe_source(cl_program program, const char *options, cl_uint header_count,
                              const cl_program *headers, const char **header_names) {
    Message message;
    if (!message_start(&message, "build")) return 0;
    char folder[PATH_MAX];
    add_source(&message, program);
    message_text(&message, "options", options);
    message_text(&message, "folder", spool_working_folder(folder, sizeof folder));
    message_open(&message, "headers");
    for (cl_uint i = 0; headers && header_names && i < header_count; i++) {
        message_open(&message, NULL);
        message_text(&message, "name", header_names[i]);
        add_source(&message, headers[i]);
        message_close(&message);
    }
    message_close(&message);
    return send_build(&message);
}

/* A callback may create kernels before the call returns, so the build is remembered first. A call
 * that the driver refuses leaves the earlier build in force. */
static cl_int CL_API_CALL build_program(cl_program program, cl_uint device_count,
                                        const cl_device_id *devices, const char *options,
                                        Notify notify, void *data) {
    size_t earlier = build_of(program);
    remember(program, describe_source(program, options, 0, NULL, NULL));
    cl_int status = driver.clBuildProgram(program, device_count, devices, options, notify, data);
    if (status != CL_SUCCESS) remember(program, earlier);
    return status;
}

static cl_int CL_API_CALL compile_program(cl_program program, cl_uint device_count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **header_names, Notify notify, void *data) {
    size_t earlier = build_of(program);
    remember(program, describe_source(program, options, header_count, headers, header_names));
    cl_int status = driver.clCompileProgram(program, device_count, devices, options, header_count,
                                            headers, header_names, notify, data);
    if (status != CL_SUCCESS) remember(program, earlier);
    return status;
}

static size_t describe_link(cl_uint count, const cl_program *inputs) {
    Message message;
    if (!message_start(&message, "link")) return 0;
    message_open(&message, "inputs");
    for (cl_uint i = 0; inputs && i < count; i++)
        message_number(&message, NULL, build_of(inputs[i]));
    message_close(&message);
    return send_build(&message);
}

/* A linked program has no handle before the call, so its callback is the first to know it. */
typedef struct Link {
    size_t build;
    Notify notify;
    void *data;
} Link;

static void CL_CALLBACK on_linked(cl_program program, void *data) {
    Link link = *(Link *)data;
    free(data);
    remember(program, link.build);
    link.notify(program, link.data);
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint device_count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint count, const cl_program *inputs, Notify notify,
                                           void *data, cl_int *status) {
    size_t build = describe_link(count, inputs);
    Link *link = notify ? malloc(sizeof *link) : NULL;
    if (link) *link = (Link){build, notify, data};
    cl_program program =
        driver.clLinkProgram(context, device_count, devices, options, count, inputs,
                             link ? on_linked : notify, link ? link : data, status);
    if (program) remember(program, build);
    return program;
}

/* Its handle may be that of an earlier program, and it may be linked without being compiled. */
static cl_program CL_API_CALL load_binary(cl_context context, cl_uint count,
                                          const cl_device_id *devices, const size_t *sizes,
                                          const unsigned char **binaries, cl_int *statuses,
                                          cl_int *status) {
    cl_program program = driver.clCreateProgramWithBinary(context, count, devices, sizes, binaries,
                                                          statuses, status);
    if (program) remember(program, 0);
    return program;
}

void builds_intercept(cl_icd_dispatch *calls) {
    calls->clBuildProgram = build_program;
    calls->clCompileProgram = compile_program;
    calls->clLinkProgram = link_program;
    calls->clCreateProgramWithBinary = load_binary;
}
