/* Passes a call on without knowing its signature.
 *
 * All of MPI's arguments are integers or pointers, which Linux's calling conventions pass a word at a time. So one
 * signature with enough words serves for any function. Labels give the symbols, whose names mpi.h has declared. */
#ifndef GCS_FORWARDING_H
#define GCS_FORWARDING_H

#include "recorder.h"

#define WORDS(type) \
    type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, type l, type m, type n

typedef int any_function(WORDS(intptr_t));

/* MPI's own function of that name. `known` keeps it for the next call. */
__attribute__((visibility("hidden"))) any_function *real_function(const char *name, any_function *_Atomic *known);

/* Defines PMPI_name. Open MPI's Fortran bindings call that, and it takes them to the wrapper. When the wrapper calls
 * it, it goes on to MPI. */
#define REDIRECT(name)                                                                         \
    any_function wrapper_##name __asm__("MPI_" #name), redirect_##name __asm__("PMPI_" #name); \
    int redirect_##name(WORDS(intptr_t)) {                                                     \
        static any_function *_Atomic known;                                                    \
        return (is_in_call() ? real_function("PMPI_" #name, &known) : wrapper_##name)(WORDS()); \
    }

#endif
