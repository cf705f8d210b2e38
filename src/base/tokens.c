/* The tokenizer of OpenCL C, behind clua.program.tokens. It reads as Clang does, from text whose
 * lines end in a line feed. */
#include <string.h>

#include "base/options.h"
#include "base/tokens.h"

enum { END = -1 };

/* What the tokens before it on the line make of the next one. */
typedef enum Expected { ANYTHING, DIRECTIVE_NAME, PRAGMA_NAME, HEADER_NAME, MESSAGE } Expected;

typedef struct Lexer {
    const char *text, *at, *end;
    const char *counted; /* `line` is the line of this byte */
    lua_Integer line;
    bool at_line_start;
    Expected expected;
} Lexer;

typedef struct Token {
    const char *from, *to;
    const char *line_end; /* of the line before it, if it starts one */
    bool starts_line, is_spaced, starts_directive;
} Token;

static bool is_blank(int c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

static bool is_digit(int c) { return c >= '0' && c <= '9'; }

static bool is_word_part(int c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || c >= 0x80;
}

static bool is_one_of(int c, const char *set) { return c > 0 && strchr(set, c); }

/* Takes one byte, or a trigraph. */
static int take_unspliced(const char **at, const char *end) {
    static const char trigraphs[] = "=/'()!<>-", meanings[] = "#\\^[]|{}~";
    const char *p = *at;
    if (p == end) return END;
    if (end - p >= 3 && p[0] == '?' && p[1] == '?' && is_one_of(p[2], trigraphs)) {
        *at += 3;
        return meanings[strchr(trigraphs, p[2]) - trigraphs];
    }
    *at += 1;
    return (unsigned char)*p;
}

static const char *skip_splices(const char *at, const char *end) {
    for (const char *p = at; take_unspliced(&p, end) == '\\'; at = ++p) {
        while (p < end && is_blank(*p)) p++;
        if (p == end || *p != '\n') break;
    }
    return at;
}

/* Takes the next character of the text as it is once trigraphs and splices are gone. */
static inline int take(const char **at, const char *end) {
    if (*at < end && **at != '\\' && **at != '?') return (unsigned char)*(*at)++;
    *at = skip_splices(*at, end);
    return take_unspliced(at, end);
}

static bool accept(Lexer *lexer, const char *wanted) {
    const char *p = lexer->at;
    for (; *wanted; wanted++)
        if (take(&p, lexer->end) != *wanted) return false;
    lexer->at = p;
    return true;
}

static void skip_rest_of_line(Lexer *lexer) {
    const char *p = lexer->at;
    for (int c; (c = take(&p, lexer->end)) != END && c != '\n';) lexer->at = p;
}

static bool skip_block_comment(Lexer *lexer, const char *inside) {
    for (int c, last = 0; (c = take(&inside, lexer->end)) != END; last = c) {
        if (last == '*' && c == '/') {
            lexer->at = inside;
            return true;
        }
    }
    return false;
}

/* Skips the comment, if one starts with the slash before `after_slash`. */
static bool skip_comment(Lexer *lexer, const char *after_slash) {
    int c = take(&after_slash, lexer->end);
    if (c == '/') skip_rest_of_line(lexer);
    return c == '/' || (c == '*' && skip_block_comment(lexer, after_slash));
}

/* Stops at the end of the line if `closer` never comes. */
static bool skip_quoted(Lexer *lexer, int closer) {
    const char *p = lexer->at;
    bool is_escaped = false;
    for (int c; (c = take(&p, lexer->end)) != END && c != '\n';) {
        lexer->at = p;
        if (c == closer && !is_escaped) return true;
        is_escaped = c == '\\' && !is_escaped;
    }
    return false;
}

static void skip_word(Lexer *lexer) {
    for (const char *p = lexer->at; is_word_part(take(&p, lexer->end));) lexer->at = p;
}

static void skip_number(Lexer *lexer) {
    const char *p = lexer->at;
    for (int last = 0;;) {
        int c = take(&p, lexer->end);
        bool is_exponent_sign = (c == '+' || c == '-') && is_one_of(last, "eEpP");
        if (!is_word_part(c) && c != '.' && !is_exponent_sign) return;
        lexer->at = p;
        last = c;
    }
}

/* Takes the rest of the longest operator that starts with `first`. */
static void skip_operator(Lexer *lexer, int first) {
    static const char *const rests[128][6] = {
        ['<'] = {"<=", "<", "=", ":", "%"},
        ['>'] = {">=", ">", "="},
        ['%'] = {":%:", ":", ">", "="},
        ['-'] = {"-", "=", ">"},
        ['+'] = {"+", "="},
        ['&'] = {"&", "="},
        ['|'] = {"|", "="},
        ['^'] = {"^", "="},
        ['*'] = {"="},
        ['/'] = {"="},
        ['!'] = {"="},
        ['='] = {"="},
        ['#'] = {"#"},
        [':'] = {">"},
        ['.'] = {".."},
    };
    if (first == END) return;
    for (const char *const *rest = rests[first]; *rest; rest++)
        if (accept(lexer, *rest)) return;
}

static void skip_token(Lexer *lexer) {
    int c = take(&lexer->at, lexer->end);
    const char *second = lexer->at, *p = second;
    int next = take(&p, lexer->end);
    if (lexer->expected == MESSAGE) {
        skip_rest_of_line(lexer);
    } else if (c == 'L' && (next == '"' || next == '\'')) {
        lexer->at = p;
        skip_quoted(lexer, next);
    } else if (is_digit(c) || (c == '.' && is_digit(next))) {
        skip_number(lexer);
    } else if (is_word_part(c)) {
        skip_word(lexer);
    } else if (c == '"' || c == '\'') {
        skip_quoted(lexer, c);
    } else if (c == '/' && next == '*') { /* a comment that is never closed */
        lexer->at = lexer->end = p;
    } else if (!(c == '<' && lexer->expected == HEADER_NAME && skip_quoted(lexer, '>'))) {
        lexer->at = second;
        skip_operator(lexer, c);
    }
}

/* Moves to the next token, past white space and comments. Returns false at the end of the text. */
static bool skip_gap(Lexer *lexer, Token *token) {
    for (;; token->is_spaced = true) {
        const char *p = lexer->at;
        int c = take(&p, lexer->end);
        if (c == END) return false;
        if (c == '\n') {
            if (!token->line_end) token->line_end = p - 1;
            lexer->at_line_start = true;
            lexer->expected = ANYTHING;
            lexer->at = p;
        } else if (is_blank(c)) {
            lexer->at = p;
        } else if (c != '/' || lexer->expected == MESSAGE || !skip_comment(lexer, p)) {
            return true;
        }
    }
}

/* What follows `prefix` in the token, or NULL if it starts otherwise. */
static const char *after_prefix(const Token *token, const char *prefix) {
    const char *p = token->from;
    for (; *prefix; prefix++)
        if (take(&p, token->to) != *prefix) return NULL;
    return p;
}

static bool spells(const Token *token, const char *word) {
    return after_prefix(token, word) == token->to;
}

static Expected expected_after(const Token *token, Expected expected) {
    if (token->starts_directive) return DIRECTIVE_NAME;
    if (expected == PRAGMA_NAME && spells(token, "mark")) return MESSAGE;
    if (expected != DIRECTIVE_NAME) return ANYTHING;
    if (spells(token, "include") || spells(token, "include_next") || spells(token, "import"))
        return HEADER_NAME;
    if (spells(token, "error") || spells(token, "warning")) return MESSAGE;
    return spells(token, "pragma") ? PRAGMA_NAME : ANYTHING;
}

static bool next_token(Lexer *lexer, Token *token) {
    *token = (Token){0};
    if (!skip_gap(lexer, token)) return false;
    if (*lexer->at == '\\' || *lexer->at == '?') lexer->at = skip_splices(lexer->at, lexer->end);
    token->from = lexer->at;
    skip_token(lexer);
    token->to = lexer->at;
    token->starts_line = lexer->at_line_start;
    token->starts_directive = token->starts_line && (spells(token, "#") || spells(token, "%:"));
    lexer->at_line_start = false;
    lexer->expected = expected_after(token, lexer->expected);
    return true;
}

static lua_Integer line_of(Lexer *lexer, const Token *token) {
    for (; lexer->counted < token->from; lexer->counted++)
        if (*lexer->counted == '\n') lexer->line++;
    return lexer->line;
}

/* Pushes the token with no splices, and with trigraphs and digraphs as what they stand for. */
static void push_spelling(lua_State *L, const Token *token) {
    static const char *const digraphs[][2] = {{"<:", "["}, {":>", "]"}, {"<%", "{"},
                                              {"%>", "}"}, {"%:", "#"}, {"%:%:", "##"}};
    size_t length = (size_t)(token->to - token->from);
    if (length > 1 && is_one_of(*token->from, "<:%")) {
        for (size_t i = 0; i < sizeof digraphs / sizeof *digraphs; i++) {
            if (!spells(token, digraphs[i][0])) continue;
            lua_pushstring(L, digraphs[i][1]);
            return;
        }
    }
    luaL_Buffer buffer;
    char *spelling = luaL_buffinitsize(L, &buffer, length);
    const char *p = token->from;
    size_t used = 0;
    for (int c; (c = take(&p, token->to)) != END;) spelling[used++] = (char)c;
    luaL_pushresultsize(&buffer, used);
}

static Lexer check_lexer(lua_State *L) {
    size_t length;
    const char *text = check_string(L, 1, "source text", &length);
    return (Lexer){text, text, text + length, .counted = text, .line = 1, .at_line_start = true};
}

static int step_tokens(lua_State *L) {
    Lexer *lexer = lua_touserdata(L, lua_upvalueindex(2));
    Token token;
    if (!next_token(lexer, &token)) return 0;
    push_spelling(L, &token);
    if (token.starts_line) lua_pushliteral(L, "\n");
    else lua_pushstring(L, token.is_spaced ? " " : "");
    lua_pushinteger(L, token.from - lexer->text + 1);
    lua_pushinteger(L, token.to - lexer->text);
    lua_pushinteger(L, line_of(lexer, &token));
    return 5;
}

/* core.tokens(text): an iterator over each token's spelling, gap, first and last byte, and line. */
static int tokens(lua_State *L) {
    Lexer lexer = check_lexer(L);
    lua_settop(L, 1);
    *(Lexer *)lua_newuserdatauv(L, sizeof lexer, 0) = lexer;
    lua_pushcclosure(L, step_tokens, 2);
    return 1;
}

/* The tokens that change how a program is built, wherever they stand. */
static bool is_notable(const Token *token) {
    const char *p = token->from;
    int first = take(&p, token->to);
    return first == '_' || (first == 'v' && after_prefix(token, "vfloat")) ||
           (first == '/' && spells(token, "/*"));
}

/* core.outline(text): its directives, and the first line of each notable token. */
static int outline(lua_State *L) {
    enum { DIRECTIVES = 2, NOTABLE };
    Lexer lexer = check_lexer(L);
    const char *end = lexer.end;
    lua_settop(L, 1);
    lua_newtable(L);
    lua_newtable(L);
    size_t read = 0; /* tokens of the directive that is on top of the stack */
    for (Token token;;) {
        bool found = next_token(&lexer, &token);
        if (read && (!found || token.starts_line)) {
            set_integer_field(L, "to", (token.line_end ? token.line_end : end) - lexer.text);
            lua_rawseti(L, DIRECTIVES, (lua_Integer)lua_rawlen(L, DIRECTIVES) + 1);
            read = 0;
        }
        if (!found) return 2;
        if (token.starts_directive) {
            lua_createtable(L, 0, 5);
            set_integer_field(L, "from", token.from - lexer.text + 1);
            set_integer_field(L, "line", line_of(&lexer, &token));
            read = 1;
        } else if (read && ++read <= 3) {
            push_spelling(L, &token);
            lua_setfield(L, -2, read == 2 ? "name" : "subject");
        }
        if (is_notable(&token)) {
            push_spelling(L, &token);
            lua_pushvalue(L, -1);
            if (lua_rawget(L, NOTABLE) == LUA_TNIL) {
                lua_pop(L, 1);
                lua_pushinteger(L, line_of(&lexer, &token));
            }
            lua_rawset(L, NOTABLE);
        }
    }
}

void tokens_open(lua_State *L) {
    static const luaL_Reg functions[] = {{"tokens", tokens}, {"outline", outline}, {0}};
    luaL_setfuncs(L, functions, 0);
}
