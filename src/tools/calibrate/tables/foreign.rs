//! Benchmarks whose tables are recognised only to say why they are not read.

use crate::base::diagnostic::Diagnostic;

#[derive(PartialEq)]
pub struct Benchmark {
    pub name: &'static str,
    /// Texts that all stand in the line that heads its table.
    marks: &'static [&'static str],
    reason: &'static str,
    /// How its figures can still be used, in a CSV file.
    as_csv: &'static str,
}

static BENCHMARKS: [Benchmark; 5] = [
    Benchmark {
        name: "nccl-tests",
        marks: &["algbw", "busbw"],
        reason: "it times NCCL's own algorithms between GPUs, of which gcs has no model",
        as_csv: "the sizes and times of sendrecv_perf between two hosts, under `size (B),time (us)`",
    },
    Benchmark {
        name: "perftest (ib_write_bw, ib_send_lat, ...)",
        marks: &["#bytes", "#iterations"],
        reason: "it times RDMA without MPI, and its MB/sec are MiB/s",
        as_csv: "its figures under `size (B),time (us)` or `size (B),bandwidth (MiB/s)`",
    },
    Benchmark {
        name: "iperf",
        marks: &["ID]", "Interval", "Transfer"],
        reason: "it has the rate of one stream over time, and no sizes of messages",
        as_csv: "its rate in a row such as `1000000,9.4` under `size (B),bandwidth (Gbps)`",
    },
    Benchmark {
        name: "netperf",
        marks: &[" TEST from ", " to "],
        reason: "it has one figure for a socket, and no times by size",
        as_csv: "its throughput in a row such as `1000000,9400` under `size (B),bandwidth (Mbps)`",
    },
    Benchmark {
        name: "ping",
        marks: &["bytes from", "icmp_seq="],
        reason: "it times small packets that the kernel answers",
        as_csv: "round trips of small and large messages under `size (B),rtt (ms)`",
    },
];

pub fn printer_of(line: &str) -> Option<&'static Benchmark> {
    BENCHMARKS.iter().find(|benchmark| benchmark.marks.iter().all(|mark| line.contains(mark)))
}

impl Benchmark {
    pub fn refusal(&self) -> Diagnostic {
        Diagnostic::error(format!("gcs does not read the output of {}", self.name))
            .note(self.reason)
            .help(format!("run osu_latency, IMB-MPI1 or NetPIPE; or write a CSV file with {}", self.as_csv))
    }
}
