/* A total order, with NaN after every number. */
static bool comes_before(vfloat a, vfloat b) { return a < b || (isnan(b) && !isnan(a)); }

/* Puts `value` into the heap of `count` values, whose slot `hole` is free. */
static void sink(global vfloat *heap, int count, int hole, vfloat value) {
    for (int child = 2 * hole + 1; child < count; hole = child, child = 2 * hole + 1) {
        if (child + 1 < count && comes_before(heap[child], heap[child + 1])) child++;
        if (!comes_before(value, heap[child])) break;
        heap[hole] = heap[child];
    }
    heap[hole] = value;
}

/* Each work-item sorts its own run of `count` values. */
kernel void heapsort(global vfloat *values, int count) {
    global vfloat *heap = values + get_global_id(0) * count;
    for (int parent = count / 2 - 1; parent >= 0; parent--) sink(heap, count, parent, heap[parent]);
    for (int last = count - 1; last > 0; last--) {
        vfloat displaced = heap[last];
        heap[last] = heap[0];
        sink(heap, last, 0, displaced);
    }
}
