/* The bytes that a view reaches, and whether two views have any in common. */
#pragma once

#include "graph/layout.h"

typedef struct Run {
    int64_t length, stride;
} Run;

/* Every `start + index * stride + ...`, with the fastest axis first. It has as few axes as it can,
 * so two that give the same bytes in the same order are equal. */
typedef struct Footprint {
    int64_t start;
    bool is_empty;
    int rank;
    Run axes[LAYOUT_AXES + 1];
} Footprint;

/* For elements of `size` bytes, in memory that starts at `base`. */
Footprint footprint_of(const Layout *layout, size_t size, int64_t base);

bool footprints_equal(const Footprint *a, const Footprint *b);

/* Exact: views that only interleave do not meet. */
bool footprints_meet(const Footprint *a, const Footprint *b);
