#include "launch/private_memory.h"

#include <string.h>

#include "os/threads.h"
#include "runtime/submit.h"

/* What the driver needs of a stack for itself, and what it may add for each item. */
#define DRIVER_FRAMES (256 * KIB)
#define ITEM_OVERHEAD ((size_t)256)

/* Any thread has this much, so most kernels never ask. */
#define SMALLEST_STACK (2 * MIB)

typedef struct Stack {
    Attachment attachment;
    size_t size;
} Stack;

static void CL_CALLBACK measure(void *address_of_data) {
    Stack *stack;
    memcpy(&stack, address_of_data, sizeof(Stack *));
    stack->size = thread_stack_size();
}

/* The driver may have been started by the host, so one of its own threads has to say. */
static size_t stack_size(lua_State *L, Context *context) {
    static const char key;
    Stack *stack = context_attachment(L, context, &key, sizeof *stack, NULL);
    if (stack->size) return stack->size;
    Queue *aside = queue_aside(L, context);
    submit_quietly(&(Command){COMMAND_NATIVE, aside, .native = measure, .data = stack});
    queue_finish(aside);
    if (!stack->size) stack->size = 8 * MIB; /* the usual size, on a device that cannot say */
    return stack->size;
}

static size_t items_that_fit(const Kernel *kernel, size_t stack) {
    return (stack - min_size(stack, DRIVER_FRAMES)) / (kernel->private_bytes + ITEM_OVERHEAD);
}

static size_t largest_divisor(size_t number, size_t most) {
    while (most > 1 && number % most != 0) most--;
    return most;
}

void private_memory_fit(lua_State *L, const Kernel *kernel, Grid *grid) {
    if (items_that_fit(kernel, SMALLEST_STACK) >= kernel->max_group_size) return;
    size_t room = items_that_fit(kernel, stack_size(L, kernel->context));
    size_t items = grid->group[0] * grid->group[1] * grid->group[2];
    if (items > room)
        fail(
            L,
            "kernel '%s': each item has about %zu bytes of private memory, and the device has room "
            "for %zu such items in a group, not %zu",
            kernel->name, kernel->private_bytes, room, items);
    if (grid->has_group || room >= kernel->max_group_size) return;
    for (cl_uint i = 0; i < grid->dimensions; i++) {
        size_t most = min_size(room, kernel->context->traits.max_item_sizes[i]);
        grid->group[i] = largest_divisor(grid->global[i], most);
        room /= max_size(grid->group[i], 1);
    }
    grid->has_group = true;
}
