//! What gives the ranks their time and transport: the simulator, or real MPI.

pub mod loggops;
#[cfg(feature = "mpi")]
pub mod mpi;
pub mod sim;
