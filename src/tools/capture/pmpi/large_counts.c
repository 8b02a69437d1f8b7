/* MPI 4's forms for large counts, such as MPI_Send_c. They are written down under their plain names. */

#include <mpi.h>

#if MPI_VERSION >= 4
#define LARGE_COUNTS
#include "collectives.c"
#include "transfers.c"
#endif
