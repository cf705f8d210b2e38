#include "base/options.h"
#include "image/image.h"
#include "runtime/info.h"

enum { ADDRESSING_MODES = 5 };

/* PoCL holds no reference to the sampler of a queued launch, so the context keeps each one that a
 * launch has used. Those that clua makes are shared, which leaves at most twenty. */
typedef struct KeptSampler {
    Attachment attachment;
    cl_sampler handle;
} KeptSampler;

static void release_kept(Attachment *attachment) {
    const KeptSampler *kept = (KeptSampler *)attachment;
    if (kept->handle) clReleaseSampler(kept->handle);
}

static KeptSampler *kept_sampler(lua_State *L, Context *context, const void *key) {
    return context_attachment(L, context, key, sizeof(KeptSampler), release_kept);
}

static Sampler *push_sampler(lua_State *L, Context *context) {
    Sampler *sampler = object_push(L, &sampler_class, sizeof *sampler, 0);
    sampler->context = context_retain(context);
    return sampler;
}

void sampler_wrap(lua_State *L, Context *context, cl_sampler handle) {
    Sampler *sampler = push_sampler(L, context);
    check_status(L, clRetainSampler(handle), "retain the sampler");
    sampler->handle = handle;
}

static int new_sampler(lua_State *L) {
    static const char *const names[] = {"clamp_to_edge", "clamp",           "none",
                                        "repeat",        "mirrored_repeat", NULL};
    static const cl_addressing_mode modes[] = {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                               CL_ADDRESS_NONE, CL_ADDRESS_REPEAT,
                                               CL_ADDRESS_MIRRORED_REPEAT};
    Context *context = context_check(L, 1);
    bool normalized = option_flag(L, 2, "normalized_coords");
    int mode = option_choice(L, 2, "addressing_mode", names);
    bool linear =
        option_choice(L, 2, "filter_mode", (const char *const[]){"nearest", "linear", NULL});
    if (!normalized &&
        (modes[mode] == CL_ADDRESS_REPEAT || modes[mode] == CL_ADDRESS_MIRRORED_REPEAT))
        fail(L, "addressing_mode \"%s\" needs normalized_coords = true", names[mode]);
    static const char keys[2][2][ADDRESSING_MODES];
    KeptSampler *kept = kept_sampler(L, context, &keys[normalized][linear][mode]);
    cl_int status = CL_SUCCESS;
    if (!kept->handle)
        kept->handle = clCreateSampler(context->handle, normalized, modes[mode],
                                       linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    check_status(L, status, "create a sampler");
    sampler_wrap(L, context, kept->handle);
    return 1;
}

void sampler_keep(lua_State *L, const Sampler *sampler) {
    KeptSampler *kept = kept_sampler(L, sampler->context, sampler->handle);
    if (!kept->handle) clRetainSampler(kept->handle = sampler->handle);
}

static const Sampler *check_sampler(lua_State *L) { return object_check(L, 1, &sampler_class); }

static int sampler_context(lua_State *L) {
    context_push(L, check_sampler(L)->context);
    return 1;
}

INFO_GETTER(get_info, clGetSamplerInfo)

static int sampler_info(lua_State *L) {
    return info_push_key(L, sampler_fields, get_info, check_sampler(L)->handle);
}

static int describe_sampler(lua_State *L) {
    cl_sampler handle = check_sampler(L)->handle;
    info_push(L, sampler_fields, "filter_mode", get_info, handle);
    info_push(L, sampler_fields, "addressing_mode", get_info, handle);
    info_push(L, sampler_fields, "normalized_coords", get_info, handle);
    lua_pushfstring(L, "clua.sampler: %s, %s%s", lua_tostring(L, -3), lua_tostring(L, -2),
                    lua_toboolean(L, -1) ? ", normalized" : "");
    return 1;
}

static void release_sampler(void *object) {
    const Sampler *sampler = object;
    if (sampler->handle) clReleaseSampler(sampler->handle);
    context_release(sampler->context);
}

const Class sampler_class = {
    .name = "clua.sampler",
    .fields = (const luaL_Reg[]){{"context", sampler_context}, {0}},
    .other_field = sampler_info,
    .describe = describe_sampler,
    .release = release_sampler,
};

void sampler_open(lua_State *L) {
    class_register(L, &sampler_class);
    lua_pushcfunction(L, new_sampler);
    lua_setfield(L, -2, "sampler");
}
