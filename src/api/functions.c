/* Every function of CL/cl.h, in the header's order and with its parameter names. */
#include <CL/cl_icd.h>

#include "api/call.h"

// clang-format off
#define P(parameter, ...) {.name = #parameter, .role = __VA_ARGS__}
#define OPTIONAL .optional = true

#define UINT(name)              P(name, IN_UINT)
#define INT(name)               P(name, IN_INT)
#define SIZE(name)              P(name, IN_SIZE)
#define BITS(name)              P(name, IN_BITS)
#define BOOL(name)              P(name, IN_BOOL)
#define BLOCKING(name)          P(name, IN_BLOCKING)
#define STRING(name)            P(name, IN_STRING)
#define TRIPLE(name)            P(name, IN_SIZES)
#define PROPERTIES(name)        P(name, IN_PROPERTIES, OPTIONAL)
#define HANDLE(type, name)      P(name, IN_HANDLE, type)
#define HANDLES(type, name, by) P(name, IN_HANDLES, type, .sized_by = by)
#define SOURCE(name, by)        P(name, IN_SOURCE, .sized_by = by)
#define TARGET(name, by)        P(name, IN_TARGET, .sized_by = by)
#define CALLBACK(name, ...)     P(name, IN_CALLBACK, __VA_ARGS__), P(user_data, IN_ANY)

#define A_PLATFORM HANDLE(PLATFORM, platform)
#define A_DEVICE   HANDLE(DEVICE, device)
#define A_CONTEXT  HANDLE(CONTEXT, context)
#define A_QUEUE    HANDLE(QUEUE, command_queue)
#define A_BUFFER   HANDLE(MEM, buffer)
#define AN_IMAGE   HANDLE(MEM, image)
#define A_MEMOBJ   HANDLE(MEM, memobj)
#define A_SAMPLER  HANDLE(SAMPLER, sampler)
#define A_PROGRAM  HANDLE(PROGRAM, program)
#define A_KERNEL   HANDLE(KERNEL, kernel)
#define AN_EVENT   HANDLE(EVENT, event)

#define ERRCODE      P(errcode_ret, OUT_STATUS)
#define NOTIFY       CALLBACK(pfn_notify, .optional = false)
#define MAYBE_NOTIFY CALLBACK(pfn_notify, OPTIONAL)
#define OPTIONS      P(options, IN_STRING, OPTIONAL)
#define DEVICE_LIST  UINT(num_devices), HANDLES(DEVICE, device_list, 2)
#define FORMAT       P(image_format, IN_FORMAT)
#define DESCRIPTOR   P(image_desc, IN_DESCRIPTOR)
#define PIXELS       P(host_ptr, IN_SOURCE, OPTIONAL, .extent = new_image_extent)
#define RECTANGLE    TRIPLE(buffer_origin), TRIPLE(host_origin), TRIPLE(region), SIZE(buffer_row_pitch), \
                     SIZE(buffer_slice_pitch), SIZE(host_row_pitch), SIZE(host_slice_pitch)
/* `at` is where the group starts, counted from 1. */
#define EVENTS(at)   UINT(num_events_in_wait_list), HANDLES(EVENT, event_wait_list, at), P(event, OUT_EVENT)
#define ANSWER(at)   P(param_value_size, IN_SIZE, OPTIONAL), P(param_value, IN_TARGET, OPTIONAL, .sized_by = at), \
                     P(param_value_size_ret, OUT_ULONG)

#define ROW(name, returns, kind, body, ...) \
    {#name, offsetof(cl_icd_dispatch, name), returns, kind, body, (const Signature[]){__VA_ARGS__, {0}}}
#define CALL(name, body, ...)         ROW(name, STATUS, PLATFORM, body, __VA_ARGS__)
#define CREATE(name, kind, body, ...) ROW(name, NEW_HANDLE, kind, body, __VA_ARGS__, ERRCODE)
#define PUSHING(name, kind, body, ...) ROW(name, PUSHED_BY_BODY, kind, body, __VA_ARGS__)
#define QUERY(name, at, ...)          CALL(name, query_body, __VA_ARGS__, UINT(param_name), ANSWER(at))
#define COUNTED(type, subject) \
    CALL(clRetain##type, retain_body, subject), CALL(clRelease##type, release_body, subject)

const Function api_functions[] = {
    CALL(clGetPlatformIDs, NULL, UINT(num_entries), P(platforms, OUT_HANDLES, PLATFORM, .sized_by = 1),
         P(num_platforms, OUT_UINT)),
    QUERY(clGetPlatformInfo, 3, A_PLATFORM),
    CALL(clGetDeviceIDs, NULL, P(platform, IN_HANDLE, PLATFORM, OPTIONAL), BITS(device_type), UINT(num_entries),
         P(devices, OUT_HANDLES, DEVICE, .sized_by = 3), P(num_devices, OUT_UINT)),
    QUERY(clGetDeviceInfo, 3, A_DEVICE),
    ROW(clCreateSubDevices, STATUS, DEVICE, NULL, HANDLE(DEVICE, in_device), P(properties, IN_PROPERTIES),
        UINT(num_devices), P(out_devices, OUT_HANDLES, DEVICE, .sized_by = 3), P(num_devices_ret, OUT_UINT)),
    COUNTED(Device, A_DEVICE),
    CALL(clSetDefaultDeviceCommandQueue, NULL, A_CONTEXT, A_DEVICE, A_QUEUE),
    CALL(clGetDeviceAndHostTimer, NULL, A_DEVICE, P(device_timestamp, OUT_ULONG), P(host_timestamp, OUT_ULONG)),
    CALL(clGetHostTimer, NULL, A_DEVICE, P(host_timestamp, OUT_ULONG)),

    CREATE(clCreateContext, CONTEXT, create_context_body, PROPERTIES(properties), UINT(num_devices),
           HANDLES(DEVICE, devices, 2), MAYBE_NOTIFY),
    CREATE(clCreateContextFromType, CONTEXT, create_context_body, PROPERTIES(properties), BITS(device_type),
           MAYBE_NOTIFY),
    COUNTED(Context, A_CONTEXT),
    QUERY(clGetContextInfo, 3, A_CONTEXT),
    CALL(clSetContextDestructorCallback, destructor_body, A_CONTEXT, NOTIFY),

    CREATE(clCreateCommandQueueWithProperties, QUEUE, create_queue_body, A_CONTEXT, A_DEVICE, PROPERTIES(properties)),
    COUNTED(CommandQueue, A_QUEUE),
    QUERY(clGetCommandQueueInfo, 3, A_QUEUE),

    CREATE(clCreateBuffer, MEM, create_memory_body, A_CONTEXT, BITS(flags), SIZE(size),
           P(host_ptr, IN_SOURCE, OPTIONAL, .sized_by = 3)),
    CREATE(clCreateSubBuffer, MEM, NULL, A_BUFFER, BITS(flags), UINT(buffer_create_type),
           P(buffer_create_info, IN_REGION)),
    CREATE(clCreateImage, MEM, create_memory_body, A_CONTEXT, BITS(flags), FORMAT, DESCRIPTOR, PIXELS),
    CREATE(clCreatePipe, MEM, NULL, A_CONTEXT, BITS(flags), UINT(pipe_packet_size), UINT(pipe_max_packets),
           PROPERTIES(properties)),
    CREATE(clCreateBufferWithProperties, MEM, create_memory_body, A_CONTEXT, PROPERTIES(properties), BITS(flags),
           SIZE(size), P(host_ptr, IN_SOURCE, OPTIONAL, .sized_by = 4)),
    CREATE(clCreateImageWithProperties, MEM, create_memory_body, A_CONTEXT, PROPERTIES(properties), BITS(flags),
           FORMAT, DESCRIPTOR, PIXELS),
    COUNTED(MemObject, A_MEMOBJ),
    CALL(clGetSupportedImageFormats, NULL, A_CONTEXT, BITS(flags), UINT(image_type), UINT(num_entries),
         P(image_formats, OUT_FORMATS, .sized_by = 4), P(num_image_formats, OUT_UINT)),
    QUERY(clGetMemObjectInfo, 3, A_MEMOBJ),
    QUERY(clGetImageInfo, 3, AN_IMAGE),
    QUERY(clGetPipeInfo, 3, HANDLE(MEM, pipe)),
    CALL(clSetMemObjectDestructorCallback, destructor_body, A_MEMOBJ, NOTIFY),

    PUSHING(clSVMAlloc, PLATFORM, svm_allocate_body, A_CONTEXT, BITS(flags), SIZE(size), UINT(alignment)),
    ROW(clSVMFree, NOTHING, PLATFORM, svm_free_body, A_CONTEXT, P(svm_pointer, IN_SHARED, OPTIONAL)),

    CREATE(clCreateSamplerWithProperties, SAMPLER, NULL, A_CONTEXT, PROPERTIES(sampler_properties)),
    COUNTED(Sampler, A_SAMPLER),
    QUERY(clGetSamplerInfo, 3, A_SAMPLER),

    CREATE(clCreateProgramWithSource, PROGRAM, source_body, A_CONTEXT, UINT(count),
           P(strings, IN_STRINGS, .sized_by = 2), P(lengths, IN_SIZES, OPTIONAL, .sized_by = 2)),
    CREATE(clCreateProgramWithBinary, PROGRAM, source_body, A_CONTEXT, DEVICE_LIST, P(lengths, IN_SIZES, .sized_by = 2),
           P(binaries, IN_STRINGS, .sized_by = 2), P(binary_status, OUT_STATUSES, .sized_by = 2)),
    CREATE(clCreateProgramWithBuiltInKernels, PROGRAM, NULL, A_CONTEXT, DEVICE_LIST, STRING(kernel_names)),
    CREATE(clCreateProgramWithIL, PROGRAM, NULL, A_CONTEXT, SOURCE(il, 3), SIZE(length)),
    COUNTED(Program, A_PROGRAM),
    CALL(clBuildProgram, build_body, A_PROGRAM, DEVICE_LIST, OPTIONS, MAYBE_NOTIFY),
    CALL(clCompileProgram, build_body, A_PROGRAM, DEVICE_LIST, OPTIONS, UINT(num_input_headers),
         HANDLES(PROGRAM, input_headers, 5), P(header_include_names, IN_STRINGS, .sized_by = 5), MAYBE_NOTIFY),
    PUSHING(clLinkProgram, PROGRAM, build_body, A_CONTEXT, DEVICE_LIST, OPTIONS, UINT(num_input_programs),
            HANDLES(PROGRAM, input_programs, 5), MAYBE_NOTIFY, ERRCODE),
    CALL(clSetProgramReleaseCallback, destructor_body, A_PROGRAM, NOTIFY),
    CALL(clSetProgramSpecializationConstant, specialize_body, A_PROGRAM, UINT(spec_id), SIZE(spec_size),
         SOURCE(spec_value, 3)),
    CALL(clUnloadPlatformCompiler, NULL, A_PLATFORM),
    QUERY(clGetProgramInfo, 3, A_PROGRAM),
    QUERY(clGetProgramBuildInfo, 4, A_PROGRAM, A_DEVICE),

    CREATE(clCreateKernel, KERNEL, NULL, A_PROGRAM, STRING(kernel_name)),
    ROW(clCreateKernelsInProgram, STATUS, KERNEL, NULL, A_PROGRAM, UINT(num_kernels),
        P(kernels, OUT_HANDLES, KERNEL, .sized_by = 2), P(num_kernels_ret, OUT_UINT)),
    PUSHING(clCloneKernel, KERNEL, clone_kernel_body, HANDLE(KERNEL, source_kernel), ERRCODE),
    COUNTED(Kernel, A_KERNEL),
    CALL(clSetKernelArg, set_argument_body, A_KERNEL, UINT(arg_index), SIZE(arg_size),
         P(arg_value, IN_VALUE, OPTIONAL, .sized_by = 3)),
    CALL(clSetKernelArgSVMPointer, set_argument_body, A_KERNEL, UINT(arg_index), P(arg_value, IN_SHARED, OPTIONAL)),
    CALL(clSetKernelExecInfo, NULL, A_KERNEL, UINT(param_name), SIZE(param_value_size),
         P(param_value, IN_VALUE, .sized_by = 3)),
    QUERY(clGetKernelInfo, 3, A_KERNEL),
    QUERY(clGetKernelArgInfo, 4, A_KERNEL, UINT(arg_indx)),
    QUERY(clGetKernelWorkGroupInfo, 4, A_KERNEL, P(device, IN_HANDLE, DEVICE, OPTIONAL)),
    CALL(clGetKernelSubGroupInfo, NULL, A_KERNEL, P(device, IN_HANDLE, DEVICE, OPTIONAL), UINT(param_name),
         SIZE(input_value_size), P(input_value, IN_SOURCE, OPTIONAL, .sized_by = 4), ANSWER(6)),

    CALL(clWaitForEvents, NULL, UINT(num_events), HANDLES(EVENT, event_list, 1)),
    QUERY(clGetEventInfo, 3, AN_EVENT),
    PUSHING(clCreateUserEvent, EVENT, user_event_body, A_CONTEXT, ERRCODE),
    COUNTED(Event, AN_EVENT),
    CALL(clSetUserEventStatus, set_user_event_body, AN_EVENT, INT(execution_status)),
    CALL(clSetEventCallback, event_callback_body, AN_EVENT, INT(command_exec_callback_type), NOTIFY),
    QUERY(clGetEventProfilingInfo, 3, AN_EVENT),

    CALL(clFlush, NULL, A_QUEUE),
    CALL(clFinish, finish_body, A_QUEUE),

    CALL(clEnqueueReadBuffer, NULL, A_QUEUE, A_BUFFER, BLOCKING(blocking_read), SIZE(offset), SIZE(size),
         TARGET(ptr, 5), EVENTS(7)),
    CALL(clEnqueueReadBufferRect, NULL, A_QUEUE, A_BUFFER, BLOCKING(blocking_read), RECTANGLE,
         P(ptr, IN_TARGET, .extent = rectangle_extent), EVENTS(12)),
    CALL(clEnqueueWriteBuffer, NULL, A_QUEUE, A_BUFFER, BLOCKING(blocking_write), SIZE(offset), SIZE(size),
         SOURCE(ptr, 5), EVENTS(7)),
    CALL(clEnqueueWriteBufferRect, NULL, A_QUEUE, A_BUFFER, BLOCKING(blocking_write), RECTANGLE,
         P(ptr, IN_SOURCE, .extent = rectangle_extent), EVENTS(12)),
    CALL(clEnqueueFillBuffer, NULL, A_QUEUE, A_BUFFER, SOURCE(pattern, 4), SIZE(pattern_size), SIZE(offset),
         SIZE(size), EVENTS(7)),
    CALL(clEnqueueCopyBuffer, NULL, A_QUEUE, HANDLE(MEM, src_buffer), HANDLE(MEM, dst_buffer), SIZE(src_offset),
         SIZE(dst_offset), SIZE(size), EVENTS(7)),
    CALL(clEnqueueCopyBufferRect, NULL, A_QUEUE, HANDLE(MEM, src_buffer), HANDLE(MEM, dst_buffer), TRIPLE(src_origin),
         TRIPLE(dst_origin), TRIPLE(region), SIZE(src_row_pitch), SIZE(src_slice_pitch), SIZE(dst_row_pitch),
         SIZE(dst_slice_pitch), EVENTS(11)),
    CALL(clEnqueueReadImage, NULL, A_QUEUE, AN_IMAGE, BLOCKING(blocking_read), TRIPLE(origin), TRIPLE(region),
         SIZE(row_pitch), SIZE(slice_pitch), P(ptr, IN_TARGET, .extent = image_transfer_extent), EVENTS(9)),
    CALL(clEnqueueWriteImage, NULL, A_QUEUE, AN_IMAGE, BLOCKING(blocking_write), TRIPLE(origin), TRIPLE(region),
         SIZE(input_row_pitch), SIZE(input_slice_pitch), P(ptr, IN_SOURCE, .extent = image_transfer_extent), EVENTS(9)),
    CALL(clEnqueueFillImage, fill_image_body, A_QUEUE, AN_IMAGE,
         P(fill_color, IN_SOURCE, .extent = fill_colour_extent), TRIPLE(origin), TRIPLE(region), EVENTS(6)),
    CALL(clEnqueueCopyImage, NULL, A_QUEUE, HANDLE(MEM, src_image), HANDLE(MEM, dst_image), TRIPLE(src_origin),
         TRIPLE(dst_origin), TRIPLE(region), EVENTS(7)),
    CALL(clEnqueueCopyImageToBuffer, image_to_buffer_body, A_QUEUE, HANDLE(MEM, src_image), HANDLE(MEM, dst_buffer),
         TRIPLE(src_origin), TRIPLE(region), SIZE(dst_offset), EVENTS(7)),
    CALL(clEnqueueCopyBufferToImage, NULL, A_QUEUE, HANDLE(MEM, src_buffer), HANDLE(MEM, dst_image), SIZE(src_offset),
         TRIPLE(dst_origin), TRIPLE(region), EVENTS(7)),
    PUSHING(clEnqueueMapBuffer, PLATFORM, map_body, A_QUEUE, A_BUFFER, BOOL(blocking_map), BITS(map_flags),
            SIZE(offset), SIZE(size), EVENTS(7), ERRCODE),
    PUSHING(clEnqueueMapImage, PLATFORM, map_body, A_QUEUE, AN_IMAGE, BOOL(blocking_map), BITS(map_flags),
            TRIPLE(origin), TRIPLE(region), P(image_row_pitch, OUT_ULONG), P(image_slice_pitch, OUT_ULONG),
            EVENTS(9), ERRCODE),
    CALL(clEnqueueUnmapMemObject, unmap_body, A_QUEUE, A_MEMOBJ, P(mapped_ptr, IN_TARGET), EVENTS(4)),
    CALL(clEnqueueMigrateMemObjects, NULL, A_QUEUE, UINT(num_mem_objects), HANDLES(MEM, mem_objects, 2), BITS(flags),
         EVENTS(5)),
    CALL(clEnqueueNDRangeKernel, launch_body, A_QUEUE, A_KERNEL, UINT(work_dim),
         P(global_work_offset, IN_SIZES, OPTIONAL, .sized_by = 3), P(global_work_size, IN_SIZES, .sized_by = 3),
         P(local_work_size, IN_SIZES, OPTIONAL, .sized_by = 3), EVENTS(7)),
    CALL(clEnqueueNativeKernel, native_body, A_QUEUE, P(user_func, IN_CALLBACK),
         P(args, IN_SOURCE, OPTIONAL, .sized_by = 4), SIZE(cb_args), UINT(num_mem_objects), HANDLES(MEM, mem_list, 5),
         P(args_mem_loc, IN_ANY), EVENTS(8)),
    CALL(clEnqueueMarkerWithWaitList, NULL, A_QUEUE, EVENTS(2)),
    CALL(clEnqueueBarrierWithWaitList, NULL, A_QUEUE, EVENTS(2)),

    CALL(clEnqueueSVMFree, enqueue_svm_free_body, A_QUEUE, UINT(num_svm_pointers),
         P(svm_pointers, IN_SHARED_LIST, .sized_by = 2), CALLBACK(pfn_free_func, OPTIONAL), EVENTS(6)),
    CALL(clEnqueueSVMMemcpy, NULL, A_QUEUE, BLOCKING(blocking_copy), TARGET(dst_ptr, 5), SOURCE(src_ptr, 5),
         SIZE(size), EVENTS(6)),
    CALL(clEnqueueSVMMemFill, NULL, A_QUEUE, P(svm_ptr, IN_SHARED, .sized_by = 5), SOURCE(pattern, 4),
         SIZE(pattern_size), SIZE(size), EVENTS(6)),
    CALL(clEnqueueSVMMap, NULL, A_QUEUE, BOOL(blocking_map), BITS(flags), P(svm_ptr, IN_SHARED, .sized_by = 5),
         SIZE(size), EVENTS(6)),
    CALL(clEnqueueSVMUnmap, NULL, A_QUEUE, P(svm_ptr, IN_SHARED), EVENTS(3)),
    CALL(clEnqueueSVMMigrateMem, svm_migrate_body, A_QUEUE, UINT(num_svm_pointers),
         P(svm_pointers, IN_SHARED_LIST, .sized_by = 2), P(sizes, IN_SIZES, OPTIONAL, .sized_by = 2), BITS(flags),
         EVENTS(6)),

    ROW(clGetExtensionFunctionAddressForPlatform, ADDRESS, PLATFORM, NULL, A_PLATFORM, STRING(func_name)),

    CALL(clSetCommandQueueProperty, NULL, A_QUEUE, BITS(properties), BOOL(enable), P(old_properties, OUT_ULONG)),
    CREATE(clCreateImage2D, MEM, create_memory_body, A_CONTEXT, BITS(flags), FORMAT, SIZE(image_width),
           SIZE(image_height), SIZE(image_row_pitch), PIXELS),
    CREATE(clCreateImage3D, MEM, create_memory_body, A_CONTEXT, BITS(flags), FORMAT, SIZE(image_width),
           SIZE(image_height), SIZE(image_depth), SIZE(image_row_pitch), SIZE(image_slice_pitch), PIXELS),
    CALL(clEnqueueMarker, NULL, A_QUEUE, P(event, OUT_EVENT)),
    CALL(clEnqueueWaitForEvents, wait_for_events_body, A_QUEUE, UINT(num_events), HANDLES(EVENT, event_list, 2)),
    CALL(clEnqueueBarrier, NULL, A_QUEUE),
    CALL(clUnloadCompiler, NULL, {0}),
    ROW(clGetExtensionFunctionAddress, ADDRESS, PLATFORM, NULL, STRING(func_name)),
    CREATE(clCreateCommandQueue, QUEUE, NULL, A_CONTEXT, A_DEVICE, BITS(properties)),
    CREATE(clCreateSampler, SAMPLER, NULL, A_CONTEXT, BOOL(normalized_coords), UINT(addressing_mode), UINT(filter_mode)),
    CALL(clEnqueueTask, launch_body, A_QUEUE, A_KERNEL, EVENTS(3)),
    {0},
};
// clang-format on
