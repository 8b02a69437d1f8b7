/* Draws the Mandelbrot set in strips of rows. Rank 0 collects the picture, and the other ranks compute it.
 *
 *   mpirun -n 8 ./mandelbrot SCHEDULE [STRIPS [SIDE [ITERATIONS [ROUNDS]]]]
 *
 * Under the schedule `static` the workers take the strips in turn, and under `dynamic` each gets the next strip when it
 * has handed in its last. Each round prints its time, a checksum, and how many strips each worker has drawn. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int workers, is_dynamic, strips, side, iterations, pixels_a_strip;

static void draw(int strip, unsigned short *pixels) {
    for (int pixel = 0; pixel < pixels_a_strip; pixel++) {
        const int row = strip * (side / strips) + pixel / side;
        const double real = -2 + 2.5 * (pixel % side) / side, imaginary = -1.25 + 2.5 * row / side;
        int count = 0;
        for (double x = 0, y = 0; count < iterations && x * x + y * y <= 4; count++) {
            const double next_x = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = next_x;
        }
        pixels[pixel] = (unsigned short)count;
    }
}

/* A strip's number is the tag of its pixels. */
static void work(int rank, unsigned short *pixels) {
    for (int strip = rank - 1; strip < strips;) {
        draw(strip, pixels);
        MPI_Send(pixels, pixels_a_strip, MPI_UNSIGNED_SHORT, 0, strip, MPI_COMM_WORLD);
        if (is_dynamic) MPI_Recv(&strip, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else strip += workers;
    }
}

static void collect(unsigned short *pixels) {
    int *drawn = calloc((size_t)workers + 1, sizeof *drawn);
    if (!drawn) exit(1);
    long long checksum = 0;
    const double start = MPI_Wtime();
    for (int next = workers; next < workers + strips; next++) {
        MPI_Status status;
        MPI_Recv(pixels, pixels_a_strip, MPI_UNSIGNED_SHORT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (is_dynamic) MPI_Send(&next, 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
        for (int pixel = 0; pixel < pixels_a_strip; pixel++) checksum += pixels[pixel];
        drawn[status.MPI_SOURCE]++;
    }
    printf("%.4f s, checksum %lld, strips", MPI_Wtime() - start, checksum);
    for (int worker = 1; worker <= workers; worker++) printf(" %d", drawn[worker]);
    printf("\n");
    free(drawn);
}

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    workers = ranks - 1;
    is_dynamic = argc > 1 && strcmp(argv[1], "dynamic") == 0;
    strips = argc > 2 ? atoi(argv[2]) : 128;
    side = argc > 3 ? atoi(argv[3]) : 1024;
    iterations = argc > 4 ? atoi(argv[4]) : 2000;
    if (workers < 1 || strips < 1 || side % strips != 0 ||
        !(is_dynamic || (argc > 1 && strcmp(argv[1], "static") == 0))) {
        if (rank == 0) fputs("give 2 or more ranks, `static` or `dynamic`, and strips that divide the side\n", stderr);
        MPI_Finalize();
        return 2;
    }
    pixels_a_strip = side / strips * side;
    unsigned short *pixels = malloc((size_t)pixels_a_strip * sizeof *pixels);
    if (!pixels) return 1;
    for (int rounds = argc > 5 ? atoi(argv[5]) : 1; rounds > 0; rounds--) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0) collect(pixels);
        else work(rank, pixels);
    }
    free(pixels);
    return MPI_Finalize();
}
