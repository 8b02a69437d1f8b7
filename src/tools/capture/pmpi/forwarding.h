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

/* Calls it while the clock runs, so that its callbacks count as the program. So would any waiting. */
__attribute__((visibility("hidden")))
int call_as_program(const char *name, any_function *_Atomic *known, void *argument);

/* The recorder defines only functions that its MPI has, since a program may look for one to choose what to call.
 * Open MPI 5 has MPI 4's new calls, though not the forms for large counts. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4_CALLS
#endif

/* Defines the profiling name of `symbol`. Open MPI's Fortran bindings call that, and it takes them to the wrapper. When
 * the wrapper calls it, it goes on to MPI. */
#define REDIRECT_SYMBOL(name, symbol, runs_callbacks)                                  \
    any_function wrapper_##name __asm__(symbol), redirect_##name __asm__("P" symbol);  \
    int redirect_##name(WORDS(intptr_t)) {                                             \
        static any_function *_Atomic known;                                            \
        if (!is_in_call()) return wrapper_##name(WORDS());                             \
        if (!(runs_callbacks)) return real_function("P" symbol, &known)(WORDS());      \
        const int outer = begin_callbacks();                                           \
        const int result = real_function("P" symbol, &known)(WORDS());                 \
        end_callbacks(outer);                                                          \
        return result;                                                                 \
    }

#define REDIRECT(name) REDIRECT_SYMBOL(name, "MPI_" #name, false)
/* For a function that runs the callbacks of attributes, which may be in Fortran too. */
#define REDIRECT_WITH_CALLBACKS(name) REDIRECT_SYMBOL(name, "MPI_" #name, true)

#endif
