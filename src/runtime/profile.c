#include "runtime/profile.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/object.h"
#include "base/options.h"
#include "base/state.h"
#include "os/clock.h"
#include "runtime/user_event.h"

typedef struct Entry {
    const char *kind;
    char name[64], location[LOCATION_SIZE];
    size_t bytes;
    cl_event event, closing; /* with `closing`, both are markers */
    Blockers blockers;
    const void *queue;
    double queued, start, seconds; /* on the host's clock */
} Entry;

typedef struct Profile {
    Object object;
    struct Profile **current;
    struct Profile *outer; /* which records again when this one closes */
    Entry *commands;
    size_t count, capacity, timed, dropped;
} Profile;

enum { MOST_COMMANDS = 1000000, MOST_EVENTS_HELD = 8192 };

static double moment(cl_event event, cl_profiling_info which) {
    cl_ulong nanoseconds = 0;
    clGetEventProfilingInfo(event, which, sizeof nanoseconds, &nanoseconds, NULL);
    return (double)(nanoseconds % ((cl_ulong)1 << 50)) * 1e-9; /* a double is too short for more */
}

static void release_events(Entry *command) {
    if (command->event) clReleaseEvent(command->event);
    if (command->closing) clReleaseEvent(command->closing);
    command->event = command->closing = NULL;
}

/* Turns events into times, up to the first that is not complete. With `waits`, it leaves out only
 * those behind an unset user event. */
static void read_times(Profile *profile, bool waits) {
    for (; profile->timed < profile->count; profile->timed++) {
        Entry *command = &profile->commands[profile->timed];
        cl_event last = command->closing ? command->closing : command->event;
        if (!last) continue;
        if (waits && blockers_remain(&command->blockers)) {
            release_events(command);
            continue;
        }
        if (waits) clWaitForEvents(1, &last);
        else if (event_is_pending(last)) return;
        double start = moment(command->event, command->closing ? CL_PROFILING_COMMAND_END
                                                               : CL_PROFILING_COMMAND_START);
        command->start =
            command->queued + start - moment(command->event, CL_PROFILING_COMMAND_QUEUED);
        command->seconds = moment(last, CL_PROFILING_COMMAND_END) - start;
        clGetEventInfo(last, CL_EVENT_COMMAND_QUEUE, sizeof command->queue, &command->queue, NULL);
        release_events(command);
    }
}

static bool has_room(Profile *profile) {
    if (profile->count < profile->capacity) return true;
    size_t capacity = min_size(2 * profile->capacity + 64, MOST_COMMANDS);
    Entry *commands =
        capacity > profile->count ? realloc(profile->commands, capacity * sizeof *commands) : NULL;
    if (!commands) return false;
    profile->commands = commands;
    profile->capacity = capacity;
    return true;
}

static Entry *add_entry(lua_State *L, const char *kind, const char *name) {
    Profile *profile = state_get(L)->profile;
    if (!profile) return NULL;
    if (profile->count - profile->timed > MOST_EVENTS_HELD) read_times(profile, false);
    if (!has_room(profile)) {
        profile->dropped++;
        return NULL;
    }
    Entry *command = &profile->commands[profile->count++];
    *command = (Entry){.kind = kind, .seconds = -1};
    snprintf(command->name, sizeof command->name, "%s", name);
    find_user_location(L, command->location);
    return command;
}

static cl_event retained(cl_event event) {
    return event && clRetainEvent(event) == CL_SUCCESS ? event : NULL;
}

void profile_record(lua_State *L, const char *name, size_t bytes, double queued, Receipt receipt,
                    cl_event opening, const char *kind) {
    Entry *command = add_entry(L, kind, name);
    if (!command) return;
    command->bytes = bytes;
    command->queued = queued;
    command->event = retained(opening ? opening : receipt.event);
    if (opening && command->event) command->closing = retained(receipt.event);
    command->blockers = receipt.blockers;
}

static const Class profile_class;

/* core.profile(): records from now until it is closed. */
static int start_profile(lua_State *L) {
    Profile *profile = object_push(L, &profile_class, sizeof *profile, 0);
    profile->current = &state_get(L)->profile;
    profile->outer = *profile->current;
    *profile->current = profile;
    return 1;
}

/* core.profile_build(name, start): records work of the host that ends now. */
static int record_build(lua_State *L) {
    const char *name = check_string(L, 1, "a name", NULL);
    double start = check_number(L, 2, "a time");
    Entry *command = add_entry(L, "build", name);
    if (!command) return 0;
    command->start = start;
    command->seconds = clock_seconds() - start;
    return 0;
}

static void push_command(lua_State *L, const Entry *command) {
    lua_createtable(L, 0, 7);
    const char *const texts[][2] = {
        {"kind", command->kind}, {"name", command->name}, {"location", command->location}};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        lua_pushstring(L, texts[i][1]);
        lua_setfield(L, -2, texts[i][0]);
    }
    set_integer_field(L, "bytes", (int64_t)command->bytes);
    set_integer_field(L, "queue", (intptr_t)command->queue);
    lua_pushnumber(L, command->start);
    lua_setfield(L, -2, "start");
    lua_pushnumber(L, command->seconds);
    lua_setfield(L, -2, "seconds");
}

/* Waits for the commands so far, and returns and forgets them, with the count of those left out. */
static int take(lua_State *L) {
    Profile *profile = object_check(L, 1, &profile_class);
    read_times(profile, true);
    lua_createtable(L, (int)profile->count, 0);
    for (size_t i = 0; i < profile->count; i++) {
        if (profile->commands[i].seconds < 0) continue;
        push_command(L, &profile->commands[i]);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    lua_pushinteger(L, (lua_Integer)profile->dropped);
    for (size_t i = profile->timed; i < profile->count; i++) release_events(&profile->commands[i]);
    profile->count = profile->timed = profile->dropped = 0;
    return 2;
}

static void release_profile(void *object) {
    Profile *profile = object, **link = profile->current;
    while (*link != profile) link = &(*link)->outer;
    *link = profile->outer;
    for (size_t i = profile->timed; i < profile->count; i++) release_events(&profile->commands[i]);
    free(profile->commands);
}

static const Class profile_class = {
    .name = "clua.profile",
    .methods = (const luaL_Reg[]){{"take", take}, {0}},
    .release = release_profile,
};

void profile_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"profile", start_profile}, {"profile_build", record_build}, {0}};
    class_register(L, &profile_class);
    luaL_setfuncs(L, functions, 0);
}
