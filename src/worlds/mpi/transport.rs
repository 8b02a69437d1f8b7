//! Bytes between processes. Nothing here blocks, and what one process sends another arrives in order.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::ffi::c_int;
use std::mem::MaybeUninit;

use mpi::environment::Universe;
use mpi::ffi;
use mpi::traits::{Communicator, CommunicatorCollectives};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::network::MessageId;

/// MPI counts bytes in an int.
pub const MAX_BYTES: usize = c_int::MAX as usize;

/// A nonblocking send or receive in progress. MPI owns `bytes` until the request has completed.
struct Pending<T> {
    request: ffi::MPI_Request,
    bytes: Vec<u8>,
    label: T,
}

impl<T> Pending<T> {
    fn is_done(&mut self) -> bool {
        let mut is_done = 0;
        // SAFETY: the request is active, or null once it has completed.
        unsafe { ffi::MPI_Test(&raw mut self.request, &raw mut is_done, ffi::RSMPI_STATUS_IGNORE) };
        is_done != 0
    }
}

pub struct Received {
    pub from: u32,
    pub tag: i32,
    pub bytes: Vec<u8>,
}

/// This process's connection to MPI. MPI aborts the process on any error, so sends and receives return none.
pub struct Transport {
    pub rank: u32,
    pub ranks: u32,
    sending: Vec<Pending<Option<MessageId>>>,
    /// The receives in progress: a queue for each sender, labelled with their MPI tags.
    receiving: Vec<(u32, VecDeque<Pending<i32>>)>,
    /// Dropped first, so that MPI is finalized while the buffers above still exist.
    universe: Option<Universe>,
}

impl Transport {
    /// Initializes MPI, which a process can do only once.
    pub fn open() -> Outcome<Transport> {
        let universe =
            mpi::initialize().ok_or_else(|| Diagnostic::error("MPI has been started in this process before"))?;
        let (rank, ranks) = (universe.world().rank() as u32, universe.world().size() as u32);
        Ok(Transport { rank, ranks, sending: Vec::new(), receiving: Vec::new(), universe: Some(universe) })
    }

    /// Waits for all processes, and says whether all of them say yes.
    pub fn all_agree(&self, yes: bool) -> bool {
        let mut answers = vec![0u8; self.ranks as usize];
        self.universe.iter().for_each(|universe| universe.world().all_gather_into(&u8::from(yes), &mut answers[..]));
        !answers.contains(&0)
    }

    pub fn host_name(&self) -> String {
        mpi::environment::processor_name().unwrap_or_default()
    }

    /// Starts a nonblocking send of at most [`MAX_BYTES`]. [`Transport::poll`] returns `label` once it completes.
    pub fn send(&mut self, to: u32, tag: i32, bytes: Vec<u8>, label: Option<MessageId>) {
        let mut request = MaybeUninit::uninit();
        // SAFETY: the bytes stay where they are, untouched, until the request has completed. The call sets the request.
        let request = unsafe {
            let (buffer, count) = (bytes.as_ptr().cast(), bytes.len() as c_int);
            ffi::MPI_Isend(
                buffer,
                count,
                ffi::RSMPI_UINT8_T,
                to as c_int,
                tag,
                ffi::RSMPI_COMM_WORLD,
                request.as_mut_ptr(),
            );
            request.assume_init()
        };
        self.sending.push(Pending { request, bytes, label });
    }

    pub fn is_sending(&self) -> bool {
        !self.sending.is_empty()
    }

    /// Starts to receive the next message that has been announced, if there is one.
    fn accept(&mut self) -> Option<(u32, Pending<i32>)> {
        let (mut found, mut count) = (0, 0);
        let (mut message, mut status, mut request) =
            (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
        // SAFETY: each call sets what the next one reads, and the buffer has the message's length and outlives the request.
        unsafe {
            let (source, tag, world) = (ffi::RSMPI_ANY_SOURCE, ffi::RSMPI_ANY_TAG, ffi::RSMPI_COMM_WORLD);
            ffi::MPI_Improbe(source, tag, world, &raw mut found, message.as_mut_ptr(), status.as_mut_ptr());
            let status = (found != 0).then(|| status.assume_init())?;
            ffi::MPI_Get_count(&raw const status, ffi::RSMPI_UINT8_T, &raw mut count);
            let mut bytes = vec![0u8; count as usize];
            ffi::MPI_Imrecv(
                bytes.as_mut_ptr().cast(),
                count,
                ffi::RSMPI_UINT8_T,
                message.as_mut_ptr(),
                request.as_mut_ptr(),
            );
            Some((status.MPI_SOURCE as u32, Pending { request: request.assume_init(), bytes, label: status.MPI_TAG }))
        }
    }

    /// Makes progress on all transfers. Adds completed sends to `departed`, and completed receives to `received`.
    pub fn poll(&mut self, departed: &mut Vec<MessageId>, received: &mut VecDeque<Received>) {
        self.sending.retain_mut(|pending| {
            let is_done = pending.is_done();
            departed.extend(pending.label.filter(|_| is_done));
            !is_done
        });
        while let Some((from, pending)) = self.accept() {
            match self.receiving.iter_mut().find(|(sender, _)| *sender == from) {
                Some((_, queue)) => queue.push_back(pending),
                None => self.receiving.push((from, [pending].into())),
            }
        }
        self.receiving.retain_mut(|(from, queue)| {
            while let Some(Pending { bytes, label: tag, .. }) = queue.pop_front_if(Pending::is_done) {
                received.push_back(Received { from: *from, tag, bytes });
            }
            !queue.is_empty()
        });
    }
}

impl Drop for Transport {
    fn drop(&mut self) {
        self.universe = None;
    }
}
