/* Reading lines through libedit, which is loaded here because linking it would slow every start. */
#include "cli/line_editor.h"

#include <locale.h>
#include <stdlib.h>

#include <histedit.h>

#include "os/dynamic.h"
#include "os/interrupt.h"

#define FUNCTIONS(X)                                                                               \
    X(el_init)                                                                                     \
    X(el_set)                                                                                      \
    X(el_gets) X(el_line) X(el_insertstr) X(el_source) X(el_resize) X(history_init) X(history)

enum { HISTORY_LINES = 5000, PROMPT_INDEX = 1, COMPLETE_INDEX = 2 };

/* A process has one terminal. */
static struct {
#define X(name) __typeof__(name) *name;
    FUNCTIONS(X)
#undef X
    EditLine *line;
    History *lines;
    lua_State *reader; /* inside read_line */
    bool cancelled;
} editor;

static const char *prompt_text(EditLine *line) {
    (void)line;
    return lua_tostring(editor.reader, PROMPT_INDEX);
}

/* `complete(text before the cursor)` returns the text to insert, and any choices to show. */
static int ask_for_completion(lua_State *L) {
    const LineInfo *info = editor.el_line(editor.line);
    lua_pushlstring(L, info->buffer, (size_t)(info->cursor - info->buffer));
    lua_call(L, 1, 2);
    return 2;
}

static unsigned char complete(EditLine *line, int key) {
    (void)key;
    lua_State *L = editor.reader;
    unsigned char outcome = CC_REFRESH_BEEP;
    lua_pushcfunction(L, ask_for_completion);
    lua_pushvalue(L, COMPLETE_INDEX);
    if (lua_pcall(L, 1, 2, 0) == LUA_OK) {
        if (lua_type(L, -2) == LUA_TSTRING && editor.el_insertstr(line, lua_tostring(L, -2)) == 0)
            outcome = CC_REFRESH;
        if (lua_type(L, -1) == LUA_TSTRING && printf("\n%s\n", lua_tostring(L, -1)) > 0)
            outcome = CC_REDISPLAY;
    }
    lua_settop(L, COMPLETE_INDEX);
    return outcome;
}

static unsigned char cancel(EditLine *line, int key) {
    (void)line, (void)key;
    editor.cancelled = true;
    return CC_NEWLINE;
}

/* Returns the line; false after Ctrl-C; nothing at the end of input. */
static int read_line(lua_State *L) {
    luaL_checkstring(L, PROMPT_INDEX);
    lua_settop(L, COMPLETE_INDEX);
    editor.reader = L;
    editor.el_resize(editor.line);
    fflush(stdout);
    editor.cancelled = false;
    /* el_gets would show the prompt first, and a Ctrl-C just after that would be a signal. */
    editor.el_set(editor.line, EL_PREP_TERM, 1);
    interrupt_set(INTERRUPT_EXITS);
    int count;
    const char *text = editor.el_gets(editor.line, &count);
    interrupt_set(INTERRUPT_RAISES);
    if (text && !editor.cancelled) lua_pushstring(L, text);
    else lua_pushboolean(L, false);
    return text || editor.cancelled;
}

/* remember(line, path): adds to the history, and saves that if a path is given. */
static int remember(lua_State *L) {
    HistEvent event;
    editor.history(editor.lines, &event, H_ENTER, luaL_checkstring(L, 1));
    if (lua_isstring(L, 2)) editor.history(editor.lines, &event, H_SAVE, lua_tostring(L, 2));
    return 0;
}

static int load_history(lua_State *L) {
    HistEvent event;
    editor.history(editor.lines, &event, H_LOAD, luaL_checkstring(L, 1));
    return 0;
}

static void load_library(lua_State *L) {
    void *library =
        dynamic_open(L, CLUA_LIBEDIT, "the prompt needs libedit (apt install libedit2)");
#define X(name) editor.name = dynamic_require(L, library, #name);
    FUNCTIONS(X)
#undef X
}

static void start(lua_State *L) {
    load_library(L);
    setlocale(LC_CTYPE, ""); /* libedit decodes what is typed by it */
    editor.lines = editor.history_init();
    editor.line = editor.el_init("clua", stdin, stdout, stderr);
    if (!editor.lines || !editor.line) fail(L, "out of host memory");
    HistEvent event;
    editor.history(editor.lines, &event, H_SETSIZE, HISTORY_LINES);
    editor.history(editor.lines, &event, H_SETUNIQUE, 1);
    editor.el_set(editor.line, EL_HIST, editor.history, editor.lines);
    editor.el_set(editor.line, EL_EDITOR, "emacs");
    editor.el_set(editor.line, EL_PROMPT, prompt_text);
    editor.el_set(editor.line, EL_ADDFN, "complete", "Complete a name", complete);
    editor.el_set(editor.line, EL_BIND, "^I", "complete", NULL);
    /* While a line is edited Ctrl-C is a key, because a signal can slip in between two reads. */
    editor.el_set(editor.line, EL_SETTY, "-d", "-intr", NULL);
    editor.el_set(editor.line, EL_ADDFN, "cancel", "Drop the line", cancel);
    editor.el_set(editor.line, EL_BIND, "^C", "cancel", NULL);
    editor.el_set(editor.line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    editor.el_set(editor.line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    editor.el_set(editor.line, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    editor.el_source(editor.line, NULL);
}

int line_editor_open(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"read", read_line}, {"remember", remember}, {"load_history", load_history}, {0}};
    if (!editor.line) start(L);
    luaL_newlib(L, functions);
    return 1;
}
