//! Which points a sweep runs, and what it makes of them.

use serde_json::json;

use super::{AMDAHL, Folder, assert_near, column};

#[test]
fn lists_and_ranges_expand() {
    let folder = Folder::new(AMDAHL);
    for (option, values) in [
        ("-n 1..3,2..8*2", json!(["1", "2", "3", "4", "8"])),
        ("-p rows=1..10+4", json!(["1", "5", "9", "10"])),
        ("-p rows=1..1000*10", json!(["1", "10", "100", "1000"])),
        ("-p load=0..0.8+0.2", json!(["0", "0.2", "0.4", "0.6", "0.8"])),
        ("-p load=-0.3..0.1+0.1", json!(["-0.3", "-0.2", "-0.1", "0", "0.1"])),
        ("-p bytes=1kB..1MB*4", json!(["1kB", "4kB", "16kB", "64kB", "256kB", "1MB"])),
        ("-p bytes=1KiB..1MiB*32", json!(["1KiB", "32KiB", "1MiB"])),
        ("-p work=0..1s+500ms", json!(["0s", "0.5s", "1s"])),
        (r#"-p 'anything=[1,2],"a,\"b",{x: 1, y: 2},../c'"#, json!(["[1,2]", r#""a,\"b""#, "{x: 1, y: 2}", "../c"])),
        ("--model flow,tcp", json!(["flow", "tcp"])),
        ("--eager-limit 0,1kB", json!(["0", "1kB"])),
    ] {
        assert_eq!(folder.json(&format!("sweep a.gcs {option}"))["axes"][0]["values"], values);
    }
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    let folder = Folder::new(AMDAHL);
    for (options, words) in [
        ("-p row=1,2", "did you mean `rows`"),
        ("-p bytes=1kB,2kB,3s", "needs a data size"),
        ("--topology rented,ownd", "did you mean `owned`"),
        ("--topology rented,none.gcs", "no file none.gcs"),
        ("--model flow,udp", "no such model"),
        ("--model packet,loggp --tolerance 1%", "is for the flow and tcp models"),
        ("-n 0..2", "invalid value '0'"),
        ("-n 1,,2", "empty value"),
        ("-n 8..1", "below its start"),
        ("-n 1..8*1", "factor above 1"),
        ("-n 1..8+0", "step above 0"),
        ("-p load=0..0.5", "needs a step"),
        ("-p bytes=1kB..1s*2", "different kinds"),
        ("-p rows=1..1000000000000", "more than 1000000 values"),
        ("-n 1..2000 --seeds 4000000000", "more than 1000000 runs"),
        ("-n 1,2 -p rows=1..3 --zip n,rows", "`n` has 2 values, but `rows` has 3"),
        ("-n 1,2 --zip n,rows", "does not set"),
        ("--seed 1,2 --seeds 2", "one --seed"),
        ("--csv a.gcs", "an input"),
        ("--csv r.jsonl", "two outputs"),
        ("--shard 2/2", "no shard"),
    ] {
        folder.refuses(&format!("sweep a.gcs {options} --results r.jsonl"), words);
        assert!(!folder.0.path().join("r.jsonl").exists());
    }
    Folder::new("program { nonsense }").refuses("sweep a.gcs -n 1,2", "nonsense");
    Folder::new("const c = [1][2]\nprogram {}").refuses("sweep a.gcs -n 1,2", "a.gcs:1");
}

#[test]
fn each_row_is_the_single_run_on_any_number_of_threads() {
    let folder = Folder::new(AMDAHL);
    let line = "sweep a.gcs -p mode=noisy -n 2,5 -p bytes=1kB,1MB --model flow,tcp --seed 7 --seeds 2";
    for point in folder.json(line)["points"].as_array().unwrap() {
        for run in point["runs"].as_array().unwrap() {
            let (values, seed) = (&point["values"], &run["seed"]);
            let (n, bytes, model) = (&values["n"], &values["bytes"], &values["model"]);
            let single =
                folder.json(&format!("run a.gcs -p mode=noisy -n {n} -p bytes={bytes}B --model {model} --seed {seed}"));
            for pointer in
                ["/time", "/cost", "/cost_parts/rent", "/cost_parts/power", "/messages", "/bytes", "/metrics/time/mean"]
            {
                assert_eq!(run.pointer(pointer).unwrap().as_f64(), single.pointer(pointer).unwrap().as_f64());
            }
        }
    }
    let outputs = |jobs: u32| {
        let table = folder.ok(&format!("{line} -j {jobs} --csv {jobs}.csv --html {jobs}.html --results {jobs}.jsonl"));
        (table, ["csv", "html", "jsonl"].map(|kind| folder.read(&format!("{jobs}.{kind}"))))
    };
    assert_eq!(outputs(1), outputs(7));
}

#[test]
fn runs_do_not_take_each_others_memory() {
    // Each item takes at least 8 bytes, so the last cannot fit, and 16 of the others hardly fit together.
    let folder = Folder::new("param items = 1\nprogram { let list = [i for i in 0..items]\n compute len(list) * 1ns }");
    let sweep = folder.json("sweep a.gcs -n 1 -p items=1000000..1000015,40000000 --max-memory 150MB -j 17");
    assert_eq!(column(&sweep, "/status"), json!([&["ok"; 16][..], &["limit"]].concat()));
}

#[test]
fn a_failed_point_is_a_row() {
    let folder = Folder::new(AMDAHL);
    let sweep = folder.json("sweep a.gcs -p mode=broken,stuck,slow,plain -n 1,2");
    assert_eq!(column(&sweep, "/status"), json!(["failed", "failed", "deadlock", "deadlock", "ok", "ok", "ok", "ok"]));
    assert_eq!(column(&sweep, "/best"), json!([false, false, false, false, false, false, true, true]));
    assert!(sweep["points"][0]["reason"].as_str().unwrap().contains("a.gcs:13"));
    assert_eq!(folder.gcs("sweep a.gcs -p mode=broken,stuck").status, 1);
}

#[test]
fn scaling_is_against_the_fewest_ranks() {
    let folder = Folder::new(AMDAHL);
    let strong = folder.json("sweep a.gcs -p serial=0s,2s -n 8,2,4");
    assert_near(&column(&strong, "/speedup"), &[4.0, 1.0, 2.0, 6.0 / 3.0, 1.0, 6.0 / 4.0]);
    assert_near(&column(&strong, "/efficiency"), &[1.0, 1.0, 1.0, 0.5, 1.0, 0.75]);
    let weak = folder.json("sweep a.gcs -n 1,2,4 -p rows=1,2,9 --zip n,rows");
    assert_near(&column(&weak, "/efficiency"), &[1.0, 1.0, 10.0 / 20.0]);
    assert_near(&column(&weak, "/speedup"), &[1.0, 2.0, 2.0]);
}

#[test]
fn seeds_give_a_mean_and_students_interval() {
    let sweep = Folder::new(AMDAHL).json("sweep a.gcs -p mode=noisy --seeds 2");
    let [a, b] = [0, 1].map(|run| sweep["points"][0]["runs"][run]["time"].as_f64().unwrap());
    assert_ne!(a, b);
    assert_near(&column(&sweep, "/time/mean"), &[f64::midpoint(a, b)]);
    // With one degree of freedom, t has Cauchy's distribution.
    assert_near(&column(&sweep, "/time/ci95"), &[(0.475 * std::f64::consts::PI).tan() * (a - b).abs() / 2.0]);
}

#[test]
fn money_chooses_points() {
    let folder = Folder::new(AMDAHL);
    // 10s, 6s, 4s and 3s cost 10usd, 12usd, 16usd and 24usd; the slow ones are worse in both.
    let sweep = folder.json("sweep a.gcs -p mode=plain,slow -n 1..8*2 --deadline 6s --budget 20usd");
    assert_eq!(sweep["frontier"], json!([3, 2, 1, 0]));
    assert_eq!((&sweep["deadline"]["point"], &sweep["budget"]["point"]), (&json!(1), &json!(2)));
    assert!(folder.ok("sweep a.gcs -n 1,2 --deadline 1s").contains("no point is within 1s"));

    // 900 / u + 1800 = 3600, while 2700 + 1800 is more than the rent.
    let line = "sweep a.gcs -n 1,2 --topology rented,owned,dear";
    let pairs = &folder.json(line)["break_even"];
    assert_near(&json!([pairs[0]["utilization"], pairs[2]["utilization"]]), &[0.5, 0.5]);
    assert_eq!(pairs[3], json!({"owned": 5, "rented": 3, "utilization": null}));
    assert!(folder.ok(line).contains("n=1 topology=dear never beats n=1 topology=rented"));
}

#[test]
fn the_csv_has_base_units_distinct_names_and_no_formulas() {
    let folder = Folder::new(AMDAHL);
    folder.ok(r#"sweep a.gcs -n 2 -p bytes=1kB -p load=-1 -p 'mode==1+1,"@a,b"' --csv a.csv"#);
    assert_eq!(
        folder.read("a.csv"),
        "n,param_bytes,load,mode,time,cost,messages,bytes,status,reason\n\
         2,1000,-1,'=1+1,6,12,0,0,ok,\n2,1000,-1,\"'@a,b\",6,12,0,0,ok,\n"
    );
    folder.ok("sweep a.gcs -n 2,4 -p mode=noisy --seeds 2 --csv a.csv");
    let header = "n,mode,seed,time,cost,messages,bytes,metric_time,speedup,efficiency,status,reason\n";
    assert!(folder.read("a.csv").starts_with(header));
}

#[test]
fn a_param_applies_where_the_files_have_it() {
    let folder = Folder::new("program { compute 1Gflop }");
    folder.write("fixed.gcs", "topology { host h { speed: 4Gflops } }");
    folder.write("free.gcs", "param pace = 1Gflops\ntopology { host h { speed: pace } }");
    let sweep = "sweep a.gcs --topology fixed.gcs,free.gcs -p";
    let times = column(&folder.json(&format!("{sweep} pace=1Gflops,2Gflops")), "/time/mean");
    assert_near(&times, &[0.25, 0.25, 1.0, 0.5]);
    folder.refuses(&format!("{sweep} paces=1Gflops"), "there is no param `paces`");
    folder.refuses(&format!("{sweep} pace=1s"), "the param `pace` needs");
}

#[test]
fn a_note_on_the_network_is_shown_once_and_is_no_reason() {
    let folder = Folder::new("program { assert ranks == 1 }");
    folder.write("t.csv", "from,to,latency\na,b,10\n");
    for line in ["sweep a.gcs --topology t.csv -n 1,2 --seeds 2 --results r.jsonl", "merge r.jsonl"] {
        assert_eq!(folder.gcs(line).stderr.matches("assuming latency_unit=ms").count(), 1, "{line}");
        let sweep = folder.json(line);
        assert_eq!(sweep["notes"].as_array().unwrap().len(), 1);
        assert!(sweep["points"][1]["reason"].as_str().unwrap().contains("a.gcs:1"), "{sweep}");
    }
}

#[test]
fn marks_compare_like_with_like() {
    let folder = Folder::new(AMDAHL);
    let sizes = "sweep a.gcs -n 1,2 -p rows=1,2";
    assert_eq!(column(&folder.json(sizes), "/best"), json!([false, false, true, true]));
    assert!(!folder.ok(sizes).contains("\nfastest") && folder.ok("sweep a.gcs -n 1,2").contains("\nfastest"));
    assert_eq!(column(&folder.json("sweep a.gcs --topology rented,owned"), "/best"), json!([false, false]));
}

#[test]
fn the_fastest_point_admits_the_intervals_that_overlap_its_own() {
    // All points draw the same times, which lie within 1s of each other, so no interval over 8 seeds exceeds ±0.5s.
    let folder = Folder::new("param extra = 0s\nprogram { sleep extra + uniform(1s, 2s) }");
    for (extras, ending) in [("0s,1ms,9s", "overlaps that of extra=1ms"), ("0s,1ms,2ms", "those of 2 other points")] {
        let table = folder.ok(&format!("sweep a.gcs -n 1 -p extra={extras} --seeds 8"));
        assert!(table.trim_end().ends_with(ending), "{table}");
    }
    assert!(!folder.ok("sweep a.gcs -n 1 -p extra=0s,9s --seeds 8").contains("overlaps"));
}

#[test]
fn an_unfinished_point_says_how_many_seeds_it_has() {
    let folder = Folder::new(AMDAHL);
    folder.ok("sweep a.gcs -p mode=noisy --seeds 6 --shard 0/3");
    let table = folder.ok("merge a.0-of-3.jsonl --partial");
    assert!(table.lines().nth(1).unwrap().contains("2 of 6") && !table.contains("over 6 seeds"), "{table}");
}

#[test]
fn a_metric_says_how_many_seeds_recorded_it() {
    let folder = Folder::new("program { if uniform(0, 1) < 0.3 { metric(\"rare\", uniform(1s, 2s)) } }");
    let (line, recorded) =
        ("sweep a.gcs -n 1 --seeds 20", |run: &&serde_json::Value| run["metrics"]["rare"].is_object());
    let point = &folder.json(line)["points"][0];
    let seeds = point["runs"].as_array().unwrap().iter().filter(recorded).count();
    assert!((1..20).contains(&seeds));
    assert_eq!((&point["metrics"]["rare"]["seeds"], &point["time"]["seeds"]), (&json!(seeds), &json!(20)));
    assert!(folder.ok(line).contains(&format!("({seeds} of 20 seeds)")));
}

#[test]
fn every_output_says_what_auto_chose() {
    let folder = Folder::new("param bytes = 1B\nprogram { bcast(1, size: bytes); barrier using \"tree\" }");
    let alone = |bytes: &str| {
        let algorithms = folder.json(&format!("run a.gcs -n 16 -p bytes={bytes}"))["algorithms"]["bcast"].clone();
        algorithms.as_object().unwrap().keys().next().unwrap().clone()
    };
    let (small, large) = (alone("1B"), alone("100MB"));
    assert_ne!(small, large);
    let line = "sweep a.gcs -n 16 -p bytes=1B,100MB";
    assert_eq!(column(&folder.json(line), "/auto"), json!([{ "bcast": [small] }, { "bcast": [large] }]));
    let table = folder.ok(&format!("{line} --csv t.csv --results r.jsonl"));
    for text in [table, folder.read("t.csv"), folder.ok("merge r.jsonl")] {
        let ends = ["auto.bcast", &small, &large];
        assert!(text.lines().zip(ends).all(|(line, end)| line.ends_with(end)), "{text}");
    }
    assert!(folder.ok("sweep a.gcs -n 16 --seeds 2").contains(&format!("chose {small} for bcast")));
}

#[test]
fn warnings_reach_every_output() {
    let folder = Folder::new("program { if rank == 1 { send to 0 } }");
    let (line, words) = ("sweep a.gcs -n 1,2 --seeds 2", "nobody received 1 message (a.gcs:1:26)");
    let run = folder.gcs(&format!("{line} --csv t.csv --html t.html --results r.jsonl"));
    for text in [run.stderr, folder.read("t.html"), folder.gcs("merge r.jsonl").stderr] {
        assert_eq!(text.matches(words).count(), 1, "{text}");
    }
    let rows: Vec<bool> = folder.read("t.csv").lines().skip(1).map(|row| row.contains(words)).collect();
    assert_eq!(rows, [false, false, true, true]);
    assert!(folder.json(line)["warnings"][0].as_str().unwrap().starts_with(words));
}

#[test]
fn a_speed_that_a_recording_ignores_points_to_recorded_speed() {
    let folder = Folder::new("param pace = 1Gflops\ntopology { host h { speed: pace } }");
    folder.write("rank-0.txt", "gcs-recording 1\nrank 0 1\ncpu 8000000\nMPI_Finalize\n");
    let line = "sweep . --topology a.gcs -p pace=1Gflops,2Gflops";
    assert!(
        folder.gcs(line).stderr.contains("`pace` changes no time")
            && folder.gcs(line).stderr.contains("-p recorded_speed=")
    );
    let rated = folder.json(&format!("{line} -p recorded_speed=1Gflops"));
    assert_near(&column(&rated, "/time/mean"), &[0.008, 0.004]);
    assert_eq!(rated["warnings"], json!([]));
}
