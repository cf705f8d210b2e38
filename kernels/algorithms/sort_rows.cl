/* Sorts rows that fit the cache of a CPU, `batch` of them in each item. `in` may be `spare`. */
KERNEL sort_rows(global void *out, global void *order, global void *spare, global void *spare_order,
                 global const void *in, long rows, long batch, long length, KEY flip) {
    const long first = get_global_id(0) * batch;
    for (long row = first; row < shorter(first + batch, rows); row++) {
        const Items items = items_from(out, order, row * length);
        for (long i = 0; i < length; i++) {
            items.bits[i] = ((global const KEY *)in)[row * length + i];
            IF_ORDER(items.order[i] = i + 1);
        }
        sort_range(items, items_from(spare, spare_order, row * length), length, flip);
    }
}
