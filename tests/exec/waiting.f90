! Rank 3 sleeps for 10s, and then sends to rank 0, which polls. The answer is when that has the message.
program waiting
  use mpi
  implicit none
  integer :: rank, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 3) then
    call sleep(10)
    call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, error)
  else if (rank == 0) then
    call await_news()
  end if
  call MPI_Finalize(error)
contains
  subroutine await_news()
    integer :: request, source, status(MPI_STATUS_SIZE)
    logical :: done
    call MPI_Irecv(source, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request, error)
    done = .false.
    do while (.not. done)
      call MPI_Test(request, done, status, error)
    end do
    if (status(MPI_SOURCE) == 3) print '(a, f0.4)', 'answer ', MPI_Wtime()
  end subroutine
end program
