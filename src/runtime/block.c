#include "runtime/block.h"

#include "base/options.h"

static const char *const access_names[] = {"read_write", "read_only", "write_only", NULL};
static const cl_mem_flags access_flags[] = {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};

cl_mem_flags access_option(lua_State *L, int options) {
    return access_flags[option_choice(L, options, "access", access_names)];
}

const char *access_name(cl_mem_flags flags) {
    for (size_t i = 1; i < COUNT_OF(access_flags); i++)
        if (flags == access_flags[i]) return access_names[i];
    return access_names[0];
}

void block_move(Block *block, Ownership to) {
    static const bool is_allowed[EXPOSED + 1][EXPOSED + 1] = {
        [OWNED] = {[FIXED] = true, [SHARED] = true, [EXPOSED] = true},
        [FIXED] = {[SHARED] = true, [EXPOSED] = true},
        [SHARED] = {[LENT] = true, [EXPOSED] = true},
        [LENT] = {[SHARED] = true, [EXPOSED] = true},
    };
    if (is_allowed[block->ownership][to]) block->ownership = to;
    if (block_has_other_holders(block)) block->bin = NO_BIN; /* they may outlive the array */
}

Extent memory_extent(cl_mem memory) {
    Extent extent = {0};
    clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &extent.root, NULL);
    if (!extent.root) return (Extent){memory, 0};
    clGetMemObjectInfo(memory, CL_MEM_OFFSET, sizeof extent.offset, &extent.offset, NULL);
    return extent;
}

bool blocks_share_buffer(const Block *a, const Block *b) {
    return a == b || (block_has_other_holders(a) && block_has_other_holders(b) &&
                      memory_extent(a->memory).root == memory_extent(b->memory).root);
}

void block_require_host_access(lua_State *L, const Block *block, bool writes) {
    if (block_denies_host(block, writes))
        fail(L, "the buffer's CL_MEM_HOST_ flag does not let the host %s it directly",
             writes ? "write" : "read");
}
