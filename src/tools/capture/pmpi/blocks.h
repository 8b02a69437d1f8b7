/* The buffers of collectives that have a block for each rank. Only arguments that MPI gives a meaning are read. */
#ifndef GCS_BLOCKS_H
#define GCS_BLOCKS_H

#include "steering.h"

/* Without `counts`, all blocks have `count` elements and follow each other. With `types`, `offsets` are in bytes. */
struct blocks {
    const void *data;
    COUNT count;
    MPI_Datatype type;
    const COUNT *counts;
    const PLACE *places;
    const MPI_Datatype *types;
    const MPI_Aint *offsets;
};

static inline long long bytes_in(struct blocks blocks, int index) {
    return bytes_of(blocks.counts ? blocks.counts[index] : blocks.count,
                    blocks.types ? blocks.types[index] : blocks.type);
}

static inline struct buffer block(struct blocks blocks, int index) {
    const COUNT count = blocks.counts ? blocks.counts[index] : blocks.count;
    if (count == 0) return (struct buffer){NULL, 0, MPI_BYTE};
    if (blocks.types) return (struct buffer){(char *)blocks.data + blocks.offsets[index], count, blocks.types[index]};
    MPI_Aint unused, extent;
    PMPI_Type_get_extent(blocks.type, &unused, &extent);
    const MPI_Aint place = blocks.counts ? blocks.places[index] : (MPI_Aint)index * count;
    return (struct buffer){(char *)blocks.data + place * extent, count, blocks.type};
}

#define LIST(...) __VA_ARGS__

/* The parameters of a buffer that is sent or received, in the plain and the `v` form; their names; and their blocks. */
#define OUT const void *out, COUNT out_count, MPI_Datatype out_type
#define OUT_V const void *out, const COUNT out_counts[], const PLACE out_places[], MPI_Datatype out_type
#define IN void *in, COUNT in_count, MPI_Datatype in_type
#define IN_V void *in, const COUNT in_counts[], const PLACE in_places[], MPI_Datatype in_type
#define NAMES(side) side, side##_count, side##_type
#define NAMES_V(side) side, side##_counts, side##_places, side##_type
#define BLOCKS(side) ((struct blocks){.data = side, .count = side##_count, .type = side##_type})
#define BLOCKS_V(side) \
    ((struct blocks){.data = side, .type = side##_type, .counts = side##_counts, .places = side##_places})

/* Defines both forms of a collective that `gcs exec` carries out itself. `play` writes the line, and does so if the
 * rank is steered. Its arguments are the call's name, its request or NULL, and the rest. */
#define EXCHANGE(blocking, immediate, parameters, arguments, play, ...)                                       \
    int WRAPPER(blocking)(LIST parameters) {                                                                  \
        STEER(play(__func__, NULL, __VA_ARGS__), REAL(blocking)(LIST arguments),                              \
              if (!is_steered) play(__func__, NULL, __VA_ARGS__));                                            \
    }                                                                                                         \
    int WRAPPER(immediate)(LIST parameters, MPI_Request *request) {                                           \
        STEER((*request = MPI_REQUEST_NULL, play(__func__, request, __VA_ARGS__)),                            \
              REAL(immediate)(LIST arguments, request), if (!is_steered) play(__func__, request, __VA_ARGS__)); \
    }

#endif
