#include "api/mailbox.h"

#include <math.h>
#include <stdlib.h>

#include "base/object.h"
#include "base/options.h"
#include "os/clock.h"

typedef struct MailboxObject {
    Object object;
    Mailbox *mailbox;
} MailboxObject;

static Mailbox *retain(Mailbox *mailbox) {
    pthread_mutex_lock(&mailbox->lock);
    mailbox->references++;
    pthread_mutex_unlock(&mailbox->lock);
    return mailbox;
}

static void release(Mailbox *mailbox) {
    pthread_mutex_lock(&mailbox->lock);
    bool unused = --mailbox->references == 0;
    pthread_mutex_unlock(&mailbox->lock);
    if (!unused) return;
    pthread_cond_destroy(&mailbox->arrival);
    pthread_mutex_destroy(&mailbox->lock);
    free(mailbox);
}

static void notice_free(Notice *notice) {
    release(notice->mailbox);
    free(notice);
}

/* Shared by all Lua states, because a ticket is all that a driver's thread has. */
static pthread_mutex_t standing_lock = PTHREAD_MUTEX_INITIALIZER;
static Notice *standing;

/* Takes one off the list: that of the ticket, or else any of the mailbox. */
static Notice *unlist(uintptr_t ticket, const Mailbox *mailbox) {
    pthread_mutex_lock(&standing_lock);
    Notice **link = &standing;
    while (*link && (*link)->ticket != ticket && (*link)->mailbox != mailbox) link = &(*link)->next;
    Notice *notice = *link;
    if (notice) *link = notice->next;
    pthread_mutex_unlock(&standing_lock);
    return notice;
}

static Notice *take(Mailbox *mailbox) {
    pthread_mutex_lock(&mailbox->lock);
    Notice *notice = mailbox->first;
    mailbox->first = notice ? notice->next : NULL;
    if (!mailbox->first) mailbox->last = &mailbox->first;
    atomic_store(&mailbox->has_mail, mailbox->first != NULL);
    pthread_mutex_unlock(&mailbox->lock);
    return notice;
}

static void close_mailbox(void *object) {
    Mailbox *mailbox = ((MailboxObject *)object)->mailbox;
    if (!mailbox) return;
    ((MailboxObject *)object)->mailbox = NULL;
    pthread_mutex_lock(&mailbox->lock);
    mailbox->closed = true;
    pthread_mutex_unlock(&mailbox->lock);
    for (Notice *notice; (notice = take(mailbox)) || (notice = unlist(0, mailbox));) {
        free(notice);
        pthread_mutex_lock(&mailbox->lock);
        mailbox->references--;
        pthread_mutex_unlock(&mailbox->lock);
    }
    release(mailbox);
}

const Class mailbox_class = {.name = "clua.mailbox", .release = close_mailbox};

Mailbox *const *mailbox_get(lua_State *L) {
    static const char key;
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &key) == LUA_TNIL) {
        lua_pop(L, 1);
        MailboxObject *self = object_push(L, &mailbox_class, sizeof *self, 0);
        Mailbox *mailbox = self->mailbox = allocate(L, sizeof *mailbox);
        pthread_mutex_init(&mailbox->lock, NULL);
        pthread_cond_init(&mailbox->arrival, NULL);
        mailbox->references = 1;
        mailbox->last = &mailbox->first;
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &key);
    }
    const MailboxObject *self = object_check(L, -1, &mailbox_class);
    lua_pop(L, 1);
    return &self->mailbox;
}

Notice *notice_create(lua_State *L, Mailbox *mailbox, int argument_count) {
    lua_createtable(L, argument_count + 1, 0);
    lua_insert(L, -argument_count - 2);
    for (int i = argument_count + 1; i > 0; i--) lua_rawseti(L, -i - 1, i);
    int reference = luaL_ref(L, LUA_REGISTRYINDEX);
    Notice *notice = allocate(L, sizeof *notice);
    *notice = (Notice){retain(mailbox), .reference = reference, .argument_count = argument_count};
    return notice;
}

uintptr_t notice_stand(Notice *notice) {
    static uintptr_t tickets;
    pthread_mutex_lock(&standing_lock);
    notice->ticket = ++tickets;
    notice->next = standing;
    standing = notice;
    pthread_mutex_unlock(&standing_lock);
    return notice->ticket;
}

Notice *ticket_copy(uintptr_t ticket, size_t bytes) {
    pthread_mutex_lock(&standing_lock);
    const Notice *notice = standing;
    while (notice && notice->ticket != ticket) notice = notice->next;
    Notice *copy = notice ? malloc(sizeof *copy + bytes) : NULL;
    if (copy) {
        *copy = *notice;
        copy->is_copy = true;
        retain(copy->mailbox);
    }
    pthread_mutex_unlock(&standing_lock);
    return copy;
}

/* Copies that are already posted still need the function, so this goes after them. */
void ticket_retire(uintptr_t ticket) {
    Notice *notice = unlist(ticket, NULL);
    if (!notice) return;
    notice->is_void = true;
    notice_post(notice);
}

void notice_post(Notice *notice) {
    Mailbox *mailbox = notice->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    bool closed = mailbox->closed;
    notice->next = NULL;
    if (!closed) {
        *mailbox->last = notice;
        mailbox->last = &notice->next;
        atomic_store(&mailbox->has_mail, true);
        pthread_cond_signal(&mailbox->arrival);
    }
    pthread_mutex_unlock(&mailbox->lock);
    if (closed) notice_free(notice);
}

void notice_discard(lua_State *L, Notice *notice) {
    if (!notice->is_copy) luaL_unref(L, LUA_REGISTRYINDEX, notice->reference);
    notice_free(notice);
}

static int run_notice(lua_State *L) {
    const Notice *notice = lua_touserdata(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, notice->reference);
    for (int i = 1; i <= notice->argument_count + 1; i++) lua_rawgeti(L, 2, i);
    if (notice->complete) notice->complete(L, notice, 4);
    lua_call(L, lua_gettop(L) - 3, 0);
    return 0;
}

int mailbox_deliver(lua_State *L, Mailbox *mailbox) {
    int count = 0;
    luaL_checkstack(L, 4, NULL);
    for (Notice *notice; !mailbox->delivering && (notice = take(mailbox));) {
        int outcome = LUA_OK;
        if (!notice->is_void) {
            mailbox->delivering = true;
            lua_pushcfunction(L, run_notice);
            lua_pushlightuserdata(L, notice);
            outcome = lua_pcall(L, 1, 0, 0);
            mailbox->delivering = false;
            count++;
        }
        notice_discard(L, notice);
        if (outcome != LUA_OK) lua_error(L);
    }
    return count;
}

/* Returns false once the deadline has passed. */
static bool await_mail(Mailbox *mailbox, double deadline) {
    struct timespec until = {(time_t)deadline, (long)(fmod(deadline, 1) * 1e9)};
    pthread_mutex_lock(&mailbox->lock);
    bool in_time = mailbox->first || pthread_cond_clockwait(&mailbox->arrival, &mailbox->lock,
                                                            CLOCK_MONOTONIC, &until) == 0;
    pthread_mutex_unlock(&mailbox->lock);
    return in_time;
}

int mailbox_poll(lua_State *L) {
    double seconds = lua_isnoneornil(L, 1) ? 0 : check_number(L, 1, "the time to wait");
    double deadline = clock_seconds() + fmin(fmax(seconds, 0), 1e9);
    Mailbox *mailbox = *mailbox_get(L);
    int count = mailbox_deliver(L, mailbox);
    while (!count && !mailbox->delivering && seconds > 0 && await_mail(mailbox, deadline))
        count = mailbox_deliver(L, mailbox);
    lua_pushinteger(L, count);
    return 1;
}
