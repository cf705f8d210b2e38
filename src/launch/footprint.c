#include "launch/footprint.h"

#include <stdlib.h>
#include <string.h>

static void add_axis(Footprint *footprint, int64_t length, int64_t stride) {
    if (length == 1) return;
    Run *inner = footprint->rank ? &footprint->axes[footprint->rank - 1] : NULL;
    if (inner && stride == inner->length * inner->stride) inner->length *= length;
    else footprint->axes[footprint->rank++] = (Run){length, stride};
}

Footprint footprint_of(const Layout *layout, size_t size, int64_t base) {
    if (layout_size(layout) == 0) return (Footprint){.is_empty = true};
    Footprint footprint = {.start = base + layout->offset * (int64_t)size};
    add_axis(&footprint, (int64_t)size, 1);
    for (int axis = layout->rank - 1; axis >= 0; axis--)
        add_axis(&footprint, layout->shape[axis], layout->stride[axis] * (int64_t)size);
    return footprint;
}

bool footprints_equal(const Footprint *a, const Footprint *b) {
    return a->start == b->start && a->is_empty == b->is_empty && a->rank == b->rank &&
           memcmp(a->axes, b->axes, (size_t)a->rank * sizeof *a->axes) == 0;
}

/* Counted up from the lowest byte of one view and down from the highest of the other, a common byte
 * is a way to make the distance between those two from the strides of both: an equation in bounded
 * whole numbers, with a term for each axis. */
typedef struct Term {
    int64_t stride; /* positive */
    int64_t most;   /* times that it can be taken */
} Term;

typedef struct Terms {
    int count;
    Term list[2 * (LAYOUT_AXES + 1)];
} Terms;

/* Returns the lowest byte, and sets the highest. */
static int64_t add_terms(Terms *terms, const Footprint *footprint, int64_t *highest) {
    int64_t lowest = *highest = footprint->start;
    for (const Run *axis = footprint->axes; axis < footprint->axes + footprint->rank; axis++) {
        *(axis->stride < 0 ? &lowest : highest) += (axis->length - 1) * axis->stride;
        if (axis->stride)
            terms->list[terms->count++] = (Term){llabs(axis->stride), axis->length - 1};
    }
    return lowest;
}

static void remove_term(Terms *terms, int index) {
    terms->list[index] = terms->list[--terms->count];
}

/* Joins two terms if the finer one fills the gaps of the other. */
static bool join_terms(Terms *terms) {
    for (int i = 0; i < terms->count; i++)
        for (int j = 0; j < terms->count; j++) {
            Term *fine = &terms->list[i], coarse = terms->list[j];
            int64_t ratio = coarse.stride / fine->stride;
            if (i == j || coarse.stride % fine->stride != 0 || fine->most < ratio - 1) continue;
            fine->most += coarse.most * ratio;
            remove_term(terms, j);
            return true;
        }
    return false;
}

/* The greatest common divisor. `a * *factor` leaves it as the remainder by `b`. */
static int64_t common_divisor(int64_t a, int64_t b, int64_t *factor) {
    int64_t next = 0;
    for (*factor = 1; b;) {
        int64_t rest = a % b, after = *factor - a / b * next;
        a = b, b = rest;
        *factor = next, next = after;
    }
    return a;
}

typedef struct Candidates {
    int64_t first, step, count;
} Candidates;

/* How often a term can be taken, so that the rest is within the reach of the other terms and a
 * multiple of their common divisor. */
static Candidates candidates_for(const Terms *terms, int index, int64_t distance) {
    int64_t reach = 0, divisor = 0, factor;
    for (int i = 0; i < terms->count; i++) {
        if (i == index) continue;
        reach += terms->list[i].stride * terms->list[i].most;
        divisor = common_divisor(divisor, terms->list[i].stride, &factor);
    }
    Term term = terms->list[index];
    int64_t least = (max64(distance - reach, 0) + term.stride - 1) / term.stride;
    int64_t most = min64(term.most, distance / term.stride);
    int64_t common = common_divisor(term.stride, divisor, &factor);
    if (distance % common != 0) return (Candidates){0};
    int64_t step = max64(divisor / common, 1);
    int64_t ahead = (int64_t)(((__int128)(distance / common) * factor - least) % step);
    int64_t first = least + (ahead + step) % step;
    return (Candidates){first, step, first > most ? 0 : (most - first) / step + 1};
}

/* Tries the term with the fewest candidates. With two terms left, any candidate is a solution. */
static bool can_make(const Terms *terms, int64_t distance) {
    if (terms->count == 0) return distance == 0;
    int chosen = 0;
    Candidates fewest = candidates_for(terms, 0, distance);
    for (int i = 1; i < terms->count && fewest.count > 1; i++) {
        Candidates candidates = candidates_for(terms, i, distance);
        if (candidates.count < fewest.count) chosen = i, fewest = candidates;
    }
    Terms others = *terms;
    remove_term(&others, chosen);
    int64_t stride = terms->list[chosen].stride;
    for (int64_t i = 0; i < fewest.count; i++)
        if (can_make(&others, distance - (fewest.first + i * fewest.step) * stride)) return true;
    return false;
}

bool footprints_meet(const Footprint *a, const Footprint *b) {
    if (a->is_empty || b->is_empty) return false;
    Terms terms = {0};
    int64_t a_highest, a_lowest = add_terms(&terms, a, &a_highest);
    int64_t b_highest, b_lowest = add_terms(&terms, b, &b_highest);
    if (a_highest < b_lowest || b_highest < a_lowest) return false;
    while (join_terms(&terms)) continue;
    return can_make(&terms, b_highest - a_lowest);
}
