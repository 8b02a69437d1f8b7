/* Heat on a ring of strips. gcs knows this program only from a recording.
 *
 *   stencil ROUNDS BYTES
 *
 * A row has BYTES / 4 bytes. It prints the seconds of each round, which is four steps and a global sum. */

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 4 };

int main(int count, char **words) {
  int rank, ranks;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int width = count == 3 ? atoi(words[2]) / STEPS / (int)sizeof(double) : 0;
  double *above = calloc(3 * (size_t)width, sizeof(double));
  if (width == 0 || above == NULL) return MPI_Abort(MPI_COMM_WORLD, 2);
  double *row = above + width, *below = row + width;
  int up = (rank + ranks - 1) % ranks, down = (rank + 1) % ranks;
  row[width / 2] = rank;

  for (int round = atoi(words[1]); round > 0; round--) {
    double began = MPI_Wtime(), heat = 0;
    for (int step = 0; step < STEPS; step++) {
      MPI_Sendrecv(row, width, MPI_DOUBLE, down, 0, above, width, MPI_DOUBLE, up, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Sendrecv(row, width, MPI_DOUBLE, up, 1, below, width, MPI_DOUBLE, down, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      for (int i = 0; i < width; i++) heat += row[i] = (above[i] + 2 * row[i] + below[i]) / 4;
    }
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("%.9f\n", MPI_Wtime() - began);
  }
  free(above);
  return MPI_Finalize();
}
