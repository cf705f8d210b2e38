/* An app to record: `app SCENE [ARGUMENT]`. Each scene uses OpenCL in one of the ways that real
 * apps do, and prints its results. */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "../drivers/bugs/plain.h"

enum { COUNT = 256 };

static const char *argument = "";

static const char SCALE[] = "kernel void scale(global const int *in, global int *out, int by) {\n"
                            "    out[get_global_id(0)] = by * in[get_global_id(0)];\n"
                            "}\n";

#define SET(kernel, index, Type, value)                                                            \
    CHECK(clSetKernelArg(kernel, index, sizeof(Type), &(Type){value}))

static cl_mem counting(cl_mem_flags flags) {
    cl_int values[COUNT], status;
    for (int i = 0; i < COUNT; i++) values[i] = i + 1;
    cl_mem made =
        clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
    CHECK(status);
    return made;
}

static void run(cl_kernel kernel, size_t items) {
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

static void print_sum(cl_mem buffer) {
    cl_int values[COUNT];
    long sum = 0;
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int i = 0; i < COUNT; i++) sum += values[i];
    printf("%ld\n", sum);
    fflush(stdout);
}

static cl_mem set_scale(cl_kernel kernel, int by) {
    cl_mem out = counting(0);
    SET(kernel, 0, cl_mem, counting(CL_MEM_READ_ONLY));
    SET(kernel, 1, cl_mem, out);
    SET(kernel, 2, cl_int, by);
    return out;
}

static void scale_with(cl_kernel kernel, int by) {
    cl_mem out = set_scale(kernel, by);
    run(kernel, COUNT);
    print_sum(out);
}

static void plain(void) {
    cl_kernel kernel = build_kernel(SCALE, "scale", "");
    cl_mem out = set_scale(kernel, 2);
    for (int by = 3; by <= 5; by++) {
        run(kernel, COUNT);
        print_sum(out);
        SET(kernel, 2, cl_int, by);
    }
}

/* Builds the file that is named, with $OPTIONS. Each of its kernels gets buffers of counting ints.
 */
static void file(void) {
    static char source[1 << 16];
    FILE *stream = fopen(argument, "rb");
    CHECK(!stream || fread(source, 1, sizeof source - 1, stream) == 0);
    fclose(stream);
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, &status);
    CHECK(clBuildProgram(program, 1, &device, getenv("OPTIONS"), NULL, NULL));
    if (getenv("REMOVE")) remove(getenv("REMOVE"));
    cl_kernel kernels[16];
    cl_uint count, parameters;
    CHECK(clCreateKernelsInProgram(program, 16, kernels, &count));
    for (cl_uint i = 0; i < count; i++) {
        clGetKernelInfo(kernels[i], CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
        for (cl_uint index = 0; index < parameters; index++)
            SET(kernels[i], index, cl_mem, counting(0));
        run(kernels[i], COUNT);
    }
    CHECK(clFinish(queue));
}

static void parameters(void) {
    typedef struct {
        cl_int id;
        cl_float3 place;
        cl_uchar tags[3];
    } Item;
    cl_kernel kernel = build_kernel(
        "typedef struct { int id; float3 place; uchar tags[3]; } Item;\n"
        "kernel void end(global Item *items, Item like, global float4 *in, global int *none,\n"
        "                local float *tile, ulong cl, float2 nil, global float3 *threes) {\n"
        "    size_t i = get_global_id(0) - get_global_offset(0), l = get_local_id(0);\n"
        "    tile[l] = in[i].w;\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    items[i] = like;\n"
        "    items[i].id = none ? 0 : tile[3 - l] + (cl >> 60) + get_global_id(0);\n"
        "    threes[i] = like.place * nil.x;\n"
        "}\n",
        "end", "");
    cl_float fours[8][4];
    for (int i = 0; i < 32; i++) fours[i / 4][i % 4] = (cl_float)i / 2;
    Item like = {7, {{0.1F, 2, 3}}, {4, 5, 6}}, items[8] = {{0}};
    cl_mem out = new_buffer(sizeof items, items);
    SET(kernel, 0, cl_mem, out);
    CHECK(clSetKernelArg(kernel, 1, sizeof like, &like));
    SET(kernel, 2, cl_mem, new_buffer(sizeof fours, fours));
    CHECK(clSetKernelArg(kernel, 3, sizeof(cl_mem), NULL));
    CHECK(clSetKernelArg(kernel, 4, 4 * sizeof(cl_float), NULL));
    SET(kernel, 5, cl_ulong, 0xF000000000000001);
    CHECK(clSetKernelArg(kernel, 6, sizeof(cl_float2), &(cl_float2){{1.5F, -__builtin_inff()}}));
    SET(kernel, 7, cl_mem, new_buffer(sizeof fours, fours));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){100}, &(size_t){8}, &(size_t){4}, 0,
                                 NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof items, items, 0, NULL, NULL));
    printf("%d\n", items[0].id);
}

static void sharing(void) {
    cl_kernel kernel =
        build_kernel("kernel void shared(global int *whole, global uchar *part, global int *same,\n"
                     "                   global const int *hidden, global const int *host) {\n"
                     "    whole[128] = hidden[1] + host[2];\n"
                     "    part[4] = part[0];\n"
                     "    same[0] = same[129];\n"
                     "}\n",
                     "shared", "");
    static _Alignas(4096) cl_int own[COUNT];
    cl_int status;
    cl_mem whole = counting(0);
    cl_mem host = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof own, own, &status);
    cl_int *mapped = clEnqueueMapBuffer(queue, host, CL_TRUE, CL_MAP_WRITE, 0, sizeof own, 0, NULL,
                                        NULL, &status);
    CHECK(status);
    mapped[2] = 40;
    CHECK(clEnqueueUnmapMemObject(queue, host, mapped, 0, NULL, NULL));
    SET(kernel, 0, cl_mem, whole);
    SET(kernel, 1, cl_mem,
        clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){512, 64},
                          &status));
    SET(kernel, 2, cl_mem, whole);
    SET(kernel, 3, cl_mem, counting(CL_MEM_HOST_NO_ACCESS));
    SET(kernel, 4, cl_mem, host);
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    print_sum(whole);
}

static void images(void) {
    cl_kernel kernel = build_kernel(
        "kernel void enlarge(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) "
        "{\n"
        "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "    write_imagef(out, at, read_imagef(in, sampler, (convert_float2(at) + 0.5f) / 4));\n"
        "}\n",
        "enlarge", "");
    cl_uchar pixels[3][2][4];
    for (int i = 0; i < 24; i++) ((cl_uchar *)pixels)[i] = (cl_uchar)(10 * i);
    cl_int status;
    cl_image_desc small = {.image_type = CL_MEM_OBJECT_IMAGE2D, 2, 3}, large = small;
    large.image_width = 5;
    SET(kernel, 0, cl_mem,
        clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
                      &small, pixels, &status));
    SET(kernel, 1, cl_sampler,
        clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, &status));
    cl_mem out =
        clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &large, NULL, &status);
    SET(kernel, 2, cl_mem, out);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){5, 3}, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static cl_program compile(const char *source, const char *options, const char *header_text) {
    cl_int status;
    cl_program header = clCreateProgramWithSource(context, 1, &header_text, NULL, &status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    CHECK(clCompileProgram(program, 1, &device, options, 1, &header, &(const char *){"part.h"},
                           NULL, NULL));
    return program;
}

static void linked(void) {
    cl_program parts[] = {
        compile("#include \"part.h\"\nint step(int x) { return x + STEP + PART; }\n", "-DSTEP=10",
                "#define PART 1\n#define step next\n"),
        compile("#include \"part.h\"\n"
                "kernel void scale(global const int *in, global int *out, int by) {\n"
                "    out[get_global_id(0)] = by * STEP * next(in[get_global_id(0)]);\n"
                "}\n",
                "-DSTEP=2", "int next(int x);\n"),
    };
    cl_int status;
    cl_program program = clLinkProgram(context, 1, &device, "", 2, parts, NULL, NULL, &status);
    CHECK(status);
    scale_with(clCreateKernel(program, "scale", &status), 3);
}

/* The launch waits for an event that is set later. As soon as it is complete, another queue wipes
 * its output. */
static void events(void) {
    cl_int status;
    cl_command_queue_properties wanted = CL_QUEUE_PROFILING_ENABLE;
    cl_command_queue other = clCreateCommandQueue(
        context, device, wanted | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &status);
    if (!other) other = clCreateCommandQueue(context, device, wanted, &status);
    cl_kernel kernel = build_kernel(SCALE, "scale", "");
    cl_mem out = set_scale(kernel, 2), in = counting(0);
    SET(kernel, 0, cl_mem, in);
    cl_event gate = clCreateUserEvent(context, &status), filled, launched;
    size_t size = COUNT * sizeof(cl_int);
    CHECK(clEnqueueFillBuffer(queue, in, &(cl_int){7}, 4, 0, size, 1, &gate, &filled));
    CHECK(clEnqueueNDRangeKernel(other, kernel, 1, NULL, &(size_t){COUNT}, NULL, 1, &filled,
                                 &launched));
    CHECK(clEnqueueFillBuffer(queue, out, &(cl_int){1}, 4, 0, size, 1, &launched, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFlush(queue));
    CHECK(clFlush(other));
    print_sum(out);
    cl_command_type type;
    cl_ulong start, end;
    CHECK(clGetEventInfo(launched, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    CHECK(clGetEventProfilingInfo(launched, CL_PROFILING_COMMAND_START, 8, &start, NULL));
    CHECK(clGetEventProfilingInfo(launched, CL_PROFILING_COMMAND_END, 8, &end, NULL));
    printf("%d %d\n", type == CL_COMMAND_NDRANGE_KERNEL, start <= end);
    CHECK(clReleaseEvent(launched));
}

/* A user event's error ends a launch before it has begun. */
static void cancelled(void) {
    cl_int status;
    cl_kernel kernel = build_kernel(SCALE, "scale", "");
    set_scale(kernel, 2);
    SET(kernel, 0, cl_mem, counting(CL_MEM_HOST_NO_ACCESS));
    cl_event gate = clCreateUserEvent(context, &status), launched;
    CHECK(clEnqueueTask(queue, kernel, 1, &gate, &launched));
    CHECK(clSetUserEventStatus(gate, -1));
    clWaitForEvents(1, &launched);
    puts("still here");
}

/* The driver refuses the first launch, and the second is empty. */
static void refused(void) {
    cl_kernel kernel = build_kernel(SCALE, "scale", "");
    set_scale(kernel, 9);
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1 << 20},
                                          &(size_t){1 << 20}, 0, NULL, NULL));
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){0}, NULL, 0, NULL, NULL);
    scale_with(kernel, 2);
}

static void *launch_often(void *kernel) {
    cl_int status;
    cl_command_queue own = clCreateCommandQueue(context, device, 0, &status);
    set_scale(kernel, 2);
    for (int i = 0; i < 20; i++)
        CHECK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));
    CHECK(clFinish(own));
    return NULL;
}

/* Four threads launch one build, and then a second context launches another. */
static void threads(void) {
    cl_program program;
    cl_int status;
    pthread_t workers[4];
    clGetKernelInfo(build_kernel(SCALE, "scale", ""), CL_KERNEL_PROGRAM, sizeof(cl_program),
                    &program, NULL);
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, launch_often, clCreateKernel(program, "scale", &status));
    for (int i = 0; i < 4; i++) pthread_join(workers[i], NULL);
    open_device();
    scale_with(build_kernel(SCALE, "scale", "-DOTHER"), 3);
}

static void binary(void) {
    cl_program program;
    size_t size;
    cl_int status;
    clGetKernelInfo(build_kernel(SCALE, "scale", ""), CL_KERNEL_PROGRAM, sizeof(cl_program),
                    &program, NULL);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *bytes = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, (void *)&bytes, NULL));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &status);
    free((void *)bytes);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    scale_with(clCreateKernel(program, "scale", &status), 2);
}

/* It is killed as soon as it has its result, with another launch still waiting. */
static void killed(void) {
    cl_int status;
    scale_with(build_kernel(SCALE, "scale", ""), 2);
    cl_kernel late = build_kernel("kernel void late(global int *x) { *x = 1; }", "late", "");
    cl_event never = clCreateUserEvent(context, &status);
    SET(late, 0, cl_mem, counting(0));
    CHECK(clEnqueueTask(queue, late, 1, &never, NULL));
    raise(SIGKILL);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"plain", plain},     {"file", file},       {"parameters", parameters},
                  {"sharing", sharing}, {"images", images},   {"linked", linked},
                  {"events", events},   {"refused", refused}, {"threads", threads},
                  {"binary", binary},   {"killed", killed},   {"cancelled", cancelled}};
    if (count > 2) argument = words[2];
    open_device();
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(words[1], scenes[i].name) == 0) scenes[i].play();
    return 0;
}
