/* MPI 4's forms for large counts, such as MPI_Send_c. They are written down under their plain names. */

#include <mpi.h>

#if MPI_VERSION >= 4
#define LARGE_COUNTS
#include "accesses.c"
#include "collectives.c"
#include "neighbours.c"
#include "rooted.c"
#include "transfers.c"
#endif
