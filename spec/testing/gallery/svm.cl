// Kernels that misuse shared virtual memory. NAME_bug has one fault, and NAME is its fixed twin.

kernel void number_bug(int n, global int *x) { x[get_global_id(0)] = get_global_id(0); }
kernel void number(int n, global int *x) {
    if (get_global_id(0) < n) x[get_global_id(0)] = get_global_id(0);
}

// The rows differ in length.
kernel void row_ends_bug(global const ulong *rows, global const int *lengths, global int *out) {
    global const int *row = (global const int *)rows[get_global_id(0)];
    out[get_global_id(0)] = row[lengths[0] - 1];
}
kernel void row_ends(global const ulong *rows, global const int *lengths, global int *out) {
    global const int *row = (global const int *)rows[get_global_id(0)];
    out[get_global_id(0)] = row[lengths[get_global_id(0)] - 1];
}

typedef struct {
    global int *data;
    long capacity;
} Span;

kernel void terminate_bug(global const ulong *words) {
    global const Span *span = (global const Span *)words;
    span->data[span->capacity] = -1;
}
kernel void terminate(global const ulong *words) {
    global const Span *span = (global const Span *)words;
    span->data[span->capacity - 1] = -1;
}

typedef struct Node {
    global const struct Node *next;
    long value;
} Node;

// The list may be shorter than the count.
kernel void sum_list_bug(int count, global const long *head, global long *out) {
    global const Node *node = (global const Node *)head;
    *out = 0;
    for (int k = 0; k < count; k++) {
        *out += node->value;
        node = node->next;
    }
}
kernel void sum_list(int count, global const long *head, global long *out) {
    global const Node *node = (global const Node *)head;
    *out = 0;
    for (int k = 0; k < count && node; k++) {
        *out += node->value;
        node = node->next;
    }
}

// Two children have one parent.
kernel void count_children_bug(global const ulong *parents) {
    global int *children = (global int *)parents[get_global_id(0)];
    *children += 1;
}
kernel void count_children(global const ulong *parents) {
    global int *children = (global int *)parents[get_global_id(0)];
    atomic_inc(children);
}
