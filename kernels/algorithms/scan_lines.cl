/* Scans the middle axis of an array of shape (outer, length, inner), one piece at a time. A piece
 * is `chunk` rows of up to STRIP neighbouring lines. Where a line has several chunks, fold_pieces
 * gives their totals, in shape (outer, chunks, inner), and scan_pieces gets the scan of those.
 *
 * clua.algorithms.scan writes Value, combine, and the functions that read and write memory. */
typedef struct {
    long first; /* in the array */
    long total; /* in the totals */
    long rows;
    int width;
    bool follows; /* another chunk */
} Piece;

INLINE Piece piece_at(long number, long length, long inner, long chunk, long chunks) {
    const long strips = (inner + STRIP - 1) / STRIP;
    const long slab = strips > 1 ? number / strips : number;
    const long outer = chunks > 1 ? slab / chunks : slab;
    const long column = (number - slab * strips) * STRIP, row = (slab - outer * chunks) * chunk;
    Piece piece = {(outer * length + row) * inner + column, slab * inner + column,
                   length - row < chunk ? length - row : chunk,
                   STRIP == 1 || inner - column >= STRIP ? STRIP : inner - column, row > 0};
    return piece;
}

#define EACH_PIECE(piece)                                                                          \
    for (long number = get_global_id(0) * batch, stop = min(number + batch, pieces);               \
         number < stop && (piece = piece_at(number, length, inner, chunk, chunks), true);          \
         number++)
#define EACH_LINE(line) for (int line = 0; line < piece.width; line++)

#ifdef VECTORS
/* One contiguous line, 16 elements at a time. The order of folding is free here. */
INLINE Value fold_vectors(global const void *in, long *at, long stop) {
    Vector lanes = read_vector(in, *at);
    for (*at += 16; *at + 16 <= stop; *at += 16)
        lanes = combine_vectors(lanes, read_vector(in, *at));
    lanes = combine_vectors(lanes, lanes.s89abcdef01234567);
    lanes = combine_vectors(lanes, lanes.s4567012345670123);
    lanes = combine_vectors(lanes, lanes.s2301230123012301);
    return combine(lanes.s0, lanes.s1);
}

INLINE Vector scan_lanes(Vector v) {
    const Vector none = (Vector)(IDENTITY);
    v = combine_vectors((Vector)(none.s0, v.s01234567, v.s89ab, v.scde), v);
    v = combine_vectors((Vector)(none.s01, v.s01234567, v.s89ab, v.scd), v);
    v = combine_vectors((Vector)(none.s0123, v.s01234567, v.s89ab), v);
    return combine_vectors((Vector)(none.lo, v.lo), v);
}

/* The carry joins last, so that small floats are summed among themselves first. */
INLINE Value scan_vectors(global void *out, global const void *in, long *at, long stop, Value carry,
                          bool streams) {
    Vector before = (Vector)(IDENTITY);
    for (; *at + 16 <= stop; *at += 16) {
        const Vector lanes = scan_lanes(read_vector(in, *at));
        write_vector(out, *at, combine_vectors((Vector)(carry), combine_vectors(before, lanes)),
                     streams);
        before = combine_vectors(before, (Vector)(lanes.sf));
    }
    return before.s0;
}

KERNEL fold_pieces(global void *totals, global const void *in, long pieces, long batch, long length,
                   long inner, long chunk, long chunks) {
    Piece piece;
    EACH_PIECE(piece) {
        long at = piece.first, end = at + piece.rows;
        Value total = piece.rows >= 16 ? fold_vectors(in, &at, end) : IDENTITY;
        for (; at < end; at++) total = combine(total, read_input(in, at));
        write_total(totals, piece.total, total);
    }
}

KERNEL scan_pieces(global void *out, global const void *in, global const void *carries, long pieces,
                   long batch, long length, long inner, long chunk, long chunks) {
    const bool streams = pieces / chunks * length * sizeof(Value) >= STREAMING_BYTES;
    Piece piece;
    EACH_PIECE(piece) {
        long at = piece.first, end = at + piece.rows;
        const Value carry = piece.follows ? read_total(carries, piece.total - 1) : IDENTITY;
        for (Value total = scan_vectors(out, in, &at, end, carry, streams); at < end; at++) {
            total = combine(total, read_input(in, at));
            write_output(out, at, combine(carry, total));
        }
    }
}
#else
#if ON_CPU
#define EACH_LATER_ROW(row) for (long row = 1; row < piece.rows; row++)
#else /* several loads must be in flight */
#define EACH_LATER_ROW(row) _Pragma("unroll 8") for (long row = 1; row < piece.rows; row++)
#endif

KERNEL fold_pieces(global void *restrict totals, global const void *restrict in, long pieces,
                   long batch, long length, long inner, long chunk, long chunks) {
    Piece piece;
    Value total[STRIP];
    EACH_PIECE(piece) {
        EACH_LINE(line) total[line] = read_input(in, piece.first + line);
        EACH_LATER_ROW(row) {
            const long at = piece.first + row * inner;
            EACH_LINE(line) total[line] = combine(total[line], read_input(in, at + line));
        }
        EACH_LINE(line) write_total(totals, piece.total + line, total[line]);
    }
}

/* The carry joins last, so that small floats are summed among themselves first. */
INLINE void scan_piece(global void *restrict out, global const void *restrict in,
                       global const void *restrict carries, Piece piece, long inner, bool follows) {
    Value total[STRIP], carry[STRIP];
    EACH_LINE(line) {
        if (follows) carry[line] = read_total(carries, piece.total - inner + line);
        total[line] = read_input(in, piece.first + line);
        write_output(out, piece.first + line,
                     follows ? combine(carry[line], total[line]) : total[line]);
    }
    EACH_LATER_ROW(row) {
        const long at = piece.first + row * inner;
        EACH_LINE(line) {
            total[line] = combine(total[line], read_input(in, at + line));
            write_output(out, at + line, follows ? combine(carry[line], total[line]) : total[line]);
        }
    }
}

KERNEL scan_pieces(global void *restrict out, global const void *restrict in,
                   global const void *restrict carries, long pieces, long batch, long length,
                   long inner, long chunk, long chunks) {
    Piece piece;
    EACH_PIECE(piece) {
        if (piece.follows) scan_piece(out, in, carries, piece, inner, true);
        else scan_piece(out, in, carries, piece, inner, false);
    }
}
#endif
