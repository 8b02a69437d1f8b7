! Two ranks at a border wait for a receive from nobody before a small send, and both requests are complete at once.
! A callback broadcasts when a communicator is copied, and when MPI ends.
module hooks
  use mpi
  implicit none
contains
  subroutine on_copy(comm, key, state, value, copy, is_copied, error)
    integer :: comm, key, error, data(100) = 0
    integer(MPI_ADDRESS_KIND) :: state, value, copy
    logical :: is_copied
    call MPI_Bcast(data, 100, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
    is_copied = .false.
  end subroutine on_copy

  subroutine on_delete(comm, key, value, state, error)
    integer :: comm, key, error, data(100) = 0
    integer(MPI_ADDRESS_KIND) :: value, state
    call MPI_Bcast(data, 100, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
  end subroutine on_delete
end module hooks

program border
  use hooks
  implicit none
  integer :: rank, out(1) = 0, in(1), sent, received, key, copy, error
  integer(MPI_ADDRESS_KIND) :: nothing = 0

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Isend(out, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, sent, error)
  call MPI_Irecv(in, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, received, error)
  call MPI_Wait(received, MPI_STATUS_IGNORE, error)
  call MPI_Recv(in, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Wait(sent, MPI_STATUS_IGNORE, error)
  call MPI_Comm_create_keyval(on_copy, on_delete, key, nothing, error)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, nothing, error)
  call MPI_Comm_dup(MPI_COMM_SELF, copy, error)
  call MPI_Finalize(error)
end program border
