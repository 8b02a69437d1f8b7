//! The tables are written for these tests, in the layouts that the benchmarks print.

use super::*;
use crate::tools::calibrate::measurement::{Operation, OverRanks};

fn layout(ranks: Option<u32>, ranks_per_host: Option<u32>) -> Layout {
    Layout { ranks, ranks_per_host, using: None }
}

fn read_text(text: &str, layout: &Layout) -> Outcome<(Measurements, Vec<Diagnostic>)> {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("table");
    std::fs::write(&path, text).unwrap();
    read(&[path], layout)
}

/// Each row as `operation algorithm ranks/ranks_per_host bytes microseconds`.
fn rows(text: &str, layout: &Layout) -> Vec<String> {
    let (measurements, _) = read_text(text, layout).unwrap();
    let rows = measurements.rows.iter().map(|row| {
        let (series, micros) = (&row.series, (row.seconds * 1e9).round() / 1e3);
        let name = format!("{} {}", series.operation.name(), series.algorithm);
        let max = if series.over_ranks == OverRanks::Max { " max" } else { "" };
        format!("{} {}/{} {} {micros}{max}", name.trim(), series.ranks, series.ranks_per_host, row.bytes)
    });
    rows.collect()
}

#[track_caller]
fn assert_remarks(text: &str, layout: &Layout, parts: &[&str]) {
    let remarks = read_text(text, layout).unwrap().0.remarks.join("\n");
    assert!(parts.iter().all(|part| remarks.contains(part)), "{remarks}");
}

#[track_caller]
fn assert_refused(text: &str, layout: &Layout, parts: &[&str]) {
    let Err(error) = read_text(text, layout) else { panic!("read: {text}") };
    let said = format!("{} {:?} {:?}", error.message, error.notes, error.help);
    assert!(parts.iter().all(|part| said.contains(part)), "{said}");
}

const HEADER: &str = "operation,algorithm,ranks,ranks_per_host,size (B),time (us),over_ranks\n";

#[test]
fn csv_rows_are_sorted_into_series_and_repeats_merged() {
    let table = HEADER.to_string()
        + "allreduce,openmpi:ring,8,4,64,9,max\nbarrier,tree,4,32,,5,mean\npingpong,,2,2,0,0.3,max\n\
           allreduce,openmpi:ring,8,4,8,4,max\nallreduce,openmpi:ring,8,4,8,50,max\n\
           allreduce,openmpi:ring,8,4,8,6,max\n";
    let expected = [
        "pingpong 2/2 0 0.3",
        "barrier tree 4/4 0 5",
        "allreduce openmpi:ring 8/4 8 6 max",
        "allreduce openmpi:ring 8/4 64 9 max",
    ];
    assert_eq!(rows(&table, &Layout::default()), expected);
    let (measurements, _) = read_text(&table, &layout(Some(16), None)).unwrap();
    assert_eq!((measurements.rows[3].line, measurements.remarks.len()), (2, 0));
    assert_eq!(measurements.unused_options, ["--ranks"]);
}

#[test]
fn csv_columns_have_any_order_and_spelling() {
    let table = "Time [ms];Ranks per host;Size;Ranks;Operation\n0,5;2;1KiB;8,0;MPI_Reduce_scatter\n";
    assert_eq!(rows(table, &Layout::default()), ["reduce_scatter openmpi 8/2 1024 500"]);
}

#[test]
fn missing_columns_come_from_the_options_or_stated_defaults() {
    let table = "operation,bytes,us\nbcast,0,0.1\nbcast,4,0.00\nbcast,8,3\n";
    assert_eq!(rows(table, &layout(Some(4), None)), ["bcast openmpi 4/1 8 3"]);
    let remarks =
        ["Open MPI 4.1's default", "a host of its own", "the mean", "1 row of collectives of 0", "a time of 0"];
    assert_remarks(table, &layout(Some(4), None), &remarks);
    let given = Layout { using: Some("chain".into()), ..layout(Some(4), Some(2)) };
    assert_eq!(rows(table, &given), ["bcast chain 4/2 8 3"]);
    assert_refused(table, &Layout::default(), &["table:2:1", "--ranks"]);
}

#[test]
fn bad_csv_rows_are_refused_with_their_place() {
    for (row, fault) in [
        ("alreduce,,4,1,8,3,max", "did you mean `allreduce`?"),
        (",,4,1,8,3,max", "names no operation"),
        ("allreduce,openmpi:rign,4,1,8,3,max", "did you mean `openmpi:ring`?"),
        ("allgather,neighbor,4,1,8,3,max", "did you mean `openmpi:neighbor`?"),
        ("bcast,openmpi:ring,4,1,8,3,max", "`bcast` has no algorithm"),
        ("pingpong,ring,2,1,8,3,max", "`pingpong` has no algorithm"),
        ("pingpong,,4,1,8,3,max", "between 2 ranks, not 4"),
        ("bcast,,4,0,8,3,max", "`ranks_per_host` needs a whole number"),
        ("bcast,,4,1,8,3,min", "cannot be `min`"),
        ("bcast,,4,1,,3,max", "an empty cell"),
    ] {
        assert_refused(&format!("{HEADER}{row}\n"), &Layout::default(), &["table:2:1", fault]);
    }
    assert_refused("operation,ranks,bytes,MB/s\nbcast,4,8,1\n", &Layout::default(), &["does not give the time"]);
}

#[test]
fn every_collective_has_the_librarys_algorithms_and_open_mpis() {
    let algorithms = algorithms::Algorithms::of_library();
    for (_, collective) in Operation::NAMES.into_iter().filter(|it| it.1.is_collective()) {
        let help = algorithms.check(collective, "?").unwrap_err().help.clone().unwrap();
        assert!(help.contains("hierarchical") && help.contains("openmpi:"), "{collective:?}: {help}");
    }
}

fn osu(title: &str, rows: &str) -> String {
    format!("\n# OSU {title} Test v7.3\n# Datatype: MPI_INT.\n# Size       Avg Latency(us)\n{rows}")
}

#[test]
fn a_pair_is_within_a_host_only_with_two_ranks_per_host() {
    for table in [osu("MPI Latency", "8  1.50\n"), "bytes,us\n8,1.5\n".into(), "8 40.690104 0.00000150\n".into()] {
        for (given, expected) in [(None, 1), (Some(1), 1), (Some(2), 2), (Some(32), 1)] {
            assert_eq!(rows(&table, &layout(None, given)), [format!("pingpong 2/{expected} 8 1.5")]);
        }
    }
}

#[test]
fn osu_collectives_are_read_from_one_log() {
    let log = osu("MPI All-to-All Personalized Exchange Latency", "1  7.25\n")
        + "# OSU MPI Barrier Latency Test v5.8\n# Avg Latency(us)\n      4.50\n17\n"
        + "# OSU MPI-CUDA Broadcast Latency Test v5.8\n\
           # Size   Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations\n16  3.00  1.00  5.00  1000\n"
        + &osu("MPI Reduce_scatter Latency", "16  2.00\n32  6.00\n1024  8.00\n");
    let expected = [
        "barrier openmpi 8/4 0 4.5",
        "bcast openmpi 8/4 16 3",
        "alltoall openmpi 8/4 1 7.25",
        "reduce_scatter openmpi 8/4 4 6",
        "reduce_scatter openmpi 8/4 128 8",
    ];
    assert_eq!(rows(&log, &layout(Some(8), Some(4))), expected);
    assert_remarks(&log, &layout(Some(8), Some(4)), &["1 row of `reduce_scatter` with fewer elements"]);
    assert_refused(&log, &layout(Some(8), None), &["--ranks-per-host"]);
    let barrier = "# OSU MPI Barrier Latency Test\n# Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n\
                   4.50  4.00  5.00  1000\n";
    assert_eq!(rows(barrier, &layout(Some(8), Some(4))), expected[..1]);
}

#[test]
fn other_osu_tables_are_refused_by_name() {
    let titles = [
        "MPI Bi-Directional Bandwidth",
        "MPI Multiple Bandwidth / Message Rate",
        "MPI_Put Latency",
        "MPI Non-blocking Allreduce Latency",
        "MPI Allgatherv Latency",
        "MPI All-to-Allv Personalized Exchange Latency",
        "NCCL Allreduce Latency",
    ];
    for title in titles {
        assert_refused(&osu(title, "8  1.50\n"), &layout(Some(8), Some(4)), &["table:2:1", title]);
    }
}

#[test]
fn noisy_repeats_of_a_collective_only_warn() {
    let log = |title| osu(title, "8  2.00\n64  4.00\n") + &osu(title, "8  6.00\n64  12.00\n");
    let (collective, given) = (log("MPI Gather Latency"), layout(Some(8), Some(4)));
    assert_eq!(rows(&collective, &given), ["gather openmpi 8/4 8 4", "gather openmpi 8/4 64 8"]);
    let warnings = read_text(&collective, &given).unwrap().1;
    assert!(warnings[0].message.contains("2 experiments of `gather` using `openmpi` on 8 ranks of 2 hosts"));
    assert_refused(&log("MPI Latency"), &Layout::default(), &["too much for one network"]);
}

const RANGE: &str = "#bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]";
const PINGPONG: &str = "#bytes #repetitions  t[usec]  Mbytes/sec\n0  1000  2.00  0.00\n1000  1000  2.80  357.14";

fn imb(name: &str, processes: u32, table: &str) -> String {
    format!("\n#-----\n# Benchmarking {name} \n# #processes = {processes} \n#-----\n   {table}\n")
}

#[test]
fn an_imb_log_gives_its_average_times_and_names_the_rest() {
    let log = [
        "#    Intel(R) MPI Benchmarks 2019 Update 6, MPI-1 part\n# List of Benchmarks to run:\n# PingPong\n".into(),
        imb("PingPong", 2, &format!("# ( 6 additional processes waiting in MPI_Barrier)\n{PINGPONG}")),
        imb("PingPing", 2, PINGPONG),
        imb("Multi-PingPong", 2, PINGPONG),
        imb("Sendrecv", 8, &format!("{RANGE} Mbytes/sec\n0  1000  1.00  3.00  2.50  0.00")),
        imb("Allgatherv", 8, &format!("{RANGE}\n4  1000  1.00  3.00  2.00")),
        imb(
            "Alltoall",
            8,
            &format!(
                "{RANGE}\n0  1000  0.03  0.05  0.04\n1  1000  0.00  0.00  0.00\n4  1000  5.00  9.00  6.00\n\
                 2097152 time-out.; Time limit is over\n4194304 out-of-mem.; needed X= 1.001 GB; use flag"
            ),
        ),
        imb("Barrier", 8, "#repetitions  t_min[usec]  t_max[usec]  t_avg[usec]\n1000  3.00  5.00  4.00"),
        "\n# All processes entering MPI_Finalize\n\n8 tasks have ended\n".into(),
    ]
    .concat();
    let expected = [
        "pingpong 2/2 0 2",
        "pingpong 2/2 1000 2.8",
        "sendrecv 8/4 0 2.5",
        "barrier openmpi 8/4 0 4",
        "alltoall openmpi 8/4 4 6",
    ];
    assert_eq!(rows(&log, &layout(None, Some(4))), expected);
    let remarks =
        ["`PingPing`, `Allgatherv`", "`Multi-PingPong`", "2 rows for which", "of 0 bytes", "a time of 0", "within one"];
    assert_remarks(&log, &layout(None, Some(4)), &remarks);
    assert_refused(&log, &Layout::default(), &["table:10:1", "--ranks-per-host"]);
}

#[test]
fn imbs_reduce_scatter_has_blocks_since_2019_update_1() {
    let table = imb("Reduce_scatter", 4, &format!("{RANGE}\n64  1000  1.00  3.00  2.00"));
    for (banner, block) in [
        ("Benchmark Suite V3.2.2", 16),
        ("Benchmarks 2018 Update 1", 16),
        ("Benchmarks 2019", 16),
        ("Benchmarks 2019 Update 1", 64),
        ("Benchmarks 2021.3", 64),
    ] {
        let log = format!("#    Intel (R) MPI {banner}, MPI-1 part\n{table}");
        assert_eq!(rows(&log, &layout(None, Some(1))), [format!("reduce_scatter openmpi 4/1 {block} 2")]);
    }
    assert_refused(&table, &layout(None, Some(1)), &["no measurements", "IMB's release"]);
}

#[test]
fn broken_imb_logs_are_refused() {
    let (log, given) = (imb("PingPong", 2, PINGPONG), layout(None, Some(2)));
    assert_eq!(rows(&log, &Layout::default()), ["pingpong 2/1 0 2", "pingpong 2/1 1000 2.8"]);
    assert_refused(&format!("{log}2000  1000  3.6"), &given, &["table:9:1", "the 4 numbers"]);
    assert_refused(&log.replace("= 2", "= 2; rank order (rowwise):"), &given, &["-map"]);
    assert_refused(PINGPONG, &given, &["# Benchmarking NAME"]);
    assert_refused(&imb("Exchange", 2, PINGPONG), &given, &["no measurements", "`Exchange`"]);
}

#[test]
fn all_of_netpipes_layouts_give_the_same_rows() {
    let tables = [
        "       1 3.814697   0.00000200\n 1000000 9512.960762   0.00080200\n",
        "        1     0.004     0.003     0.005    2.00\n  1000000     9.975     9.900     9.990  802.00\n",
        "0: a\n1: b\nNow starting the main loop\n\
         0:       1 bytes   1000 times -->      3.81 Mbps in       2.00 usec\n\
         1: 1000000 bytes     40 times -->   9512.96 Mbps in     802.00 usec\n",
        "  1:       1  B     24999 times -->    4.000 Mbps  in    2.000 usecs\x1b[31m\n\
         \x1b[0m  2: \x1b[35m  1.000 MB\x1b[0m  311 times -->  9.975 Gbps\x1b[0m  in  \x1b[36m802.000 usecs\n",
    ];
    for table in tables {
        assert_eq!(rows(table, &Layout::default()), ["pingpong 2/1 1 2", "pingpong 2/1 1000000 802"], "{table}");
    }
    let scaled =
        "1: 1.024 KB 9 times --> 10.240 Gbps in 800.000 nsecs\n2: 2.000 MB 9 times --> 8.000 Gbps in 2.000 msecs\n";
    assert_eq!(rows(scaled, &Layout::default()), ["pingpong 2/1 1024 0.8", "pingpong 2/1 2000000 2000"]);
    assert_refused("1000 2.8 357.14\n", &Layout::default(), &["table:1:1", "its rate is not"]);
    assert_refused(&format!("{}2000000 95", tables[0]), &Layout::default(), &["table:3:1", "no whole row"]);
    assert_refused(&format!("Streaming in one direction only.\n{}", tables[2]), &Layout::default(), &["no ping-pong"]);
}

#[test]
fn other_benchmarks_are_named() {
    let tables = [
        (
            "nccl-tests",
            "#  size  count  type  redop  root  time  algbw  busbw\n\
             64  16  float  sum  -1  9.0  0.01  0.01\n",
        ),
        ("perftest", " #bytes  #iterations  BW peak[MB/sec]  BW average[MB/sec]\n 65536  5000  900.00  890.00\n"),
        ("iperf", "[ ID] Interval  Transfer  Bitrate\n[  5]  0.00-1.00  sec  112 MBytes  940 Mbits/sec\n"),
    ];
    for (name, table) in tables {
        assert_refused(table, &Layout::default(), &[name, "CSV"]);
        let log = osu("MPI Latency", "8  1.50\n") + table;
        assert_eq!(rows(&log, &Layout::default()), ["pingpong 2/1 8 1.5"]);
        assert_remarks(&log, &Layout::default(), &[name]);
    }
}
