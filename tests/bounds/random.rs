//! Bounds on seeded random networks: against all cuts, and against all of the library's algorithms.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{assert_seconds, bounds, gcs, json_of};

#[test]
fn the_search_finds_the_narrowest_of_all_cuts() {
    const NODES: usize = 8;
    for seed in 0..40 {
        let mut random = Pcg64::seed_from_u64(seed);
        let ranks: [u32; NODES] = std::array::from_fn(|node| random.random_range(u32::from(node < 2)..3));
        let mut arcs = Vec::new();
        for node in 1..NODES {
            let (parent, rate) = (random.random_range(0..node.min(3)), random.random_range(1..3) * 4);
            arcs.extend([(node, parent, rate), (parent, node, rate)]);
        }
        for _ in 0..seed % 8 {
            let from = random.random_range(0..NODES);
            arcs.push((from, (from + random.random_range(1..NODES)) % NODES, random.random_range(1..9)));
        }
        let hosts = ranks.iter().enumerate().map(|(node, ranks)| format!("host n[{node}] {{ ranks: {ranks} }}\n"));
        let links = arcs.iter().map(|(a, b, rate)| format!("link n[{a}] -> n[{b}] {{ bandwidth: {rate}MB/s }}\n"));
        let found = bounds(&hosts.chain(links).collect::<String>(), "");

        // `items` gives what has to leave a set of nodes, from the ranks inside and outside, and whether the root is in.
        let worst = |items: fn(u32, u32, bool) -> u32| {
            let seconds = |set: u32| {
                let has = |node: usize| set >> node & 1 == 1;
                let inside: u32 = (0..NODES).filter(|&node| has(node)).map(|node| ranks[node]).sum();
                let outside = ranks.iter().sum::<u32>() - inside;
                let rate: u32 = arcs.iter().filter(|(a, b, _)| has(*a) && !has(*b)).map(|arc| arc.2).sum();
                if inside * outside > 0 { f64::from(items(inside, outside, has(0))) / f64::from(rate) } else { 0.0 }
            };
            (0..1 << NODES).map(seconds).fold(0.0, f64::max)
        };
        let expected = [
            ("bcast", worst(|_, _, has_root| has_root.into())),
            ("reduce", worst(|_, _, has_root| (!has_root).into())),
            ("gather", worst(|inside, _, has_root| if has_root { 0 } else { inside })),
            ("scatter", worst(|_, outside, has_root| if has_root { outside } else { 0 })),
            ("allgather", worst(|inside, _, _| inside)),
            ("reduce_scatter", worst(|_, outside, _| outside)),
        ];
        assert_seconds(&found, &expected);
    }
}

const RACE: &str = include_str!("race.gcs");

/// All names that `using` takes, from the help that follows a wrong one. The `ideal` barrier uses no network.
fn algorithms(collective: &str) -> Vec<String> {
    let listed = |wrong: &str, before: &str| {
        let run = gcs(&format!("run race.gcs -p entries={collective}/{wrong}"), RACE);
        let list = run.stderr.split_once(before).and_then(|(_, rest)| rest.lines().next()).expect(&run.stderr);
        list.split(", ").map(String::from).collect::<Vec<_>>()
    };
    let (own, forced) = (listed("wrong", "choose from "), listed("openmpi:wrong", "one of "));
    let all = own.into_iter().chain(forced.iter().map(|name| format!("openmpi:{name}")));
    all.filter(|name| !["or give a function", "ideal", "openmpi:NAME", "openmpi:two_proc"].contains(&name.as_str()))
        .collect()
}

#[test]
fn no_algorithm_beats_its_bound() {
    let names = bounds(super::SWITCH, "");
    let names = Vec::from_iter(names.as_object().unwrap().keys());
    let entries =
        names.iter().flat_map(|name| algorithms(name).into_iter().map(move |using| format!("{name}/{using}")));
    let entries = entries.collect::<Vec<_>>();
    let mut closest = vec![f64::INFINITY; names.len()];
    for seed in 0..24 {
        let model = ["flow", "tcp", "flow", "packet"][seed % 4];
        let size = if seed % 5 == 4 {
            "24B"
        } else if model == "packet" {
            "20kB"
        } else {
            "2MB"
        };
        let (options, root) = (format!("--seed {seed} --model {model} --map random"), seed % 2);
        let least = json_of(&format!("topology race.gcs --bounds --size {size} --root {root} {options}"), RACE);
        let params = format!("-p item={size} -p root={root} -p entries={}", entries.join("+"));
        let times = json_of(&format!("run race.gcs {params} {options}"), RACE);
        for entry in &entries {
            let name = entry.split('/').next().unwrap();
            let bound = least["bounds"]["collectives"][name]["seconds"].as_f64().unwrap();
            let time = times["metrics"][entry]["max"].as_f64().unwrap();
            assert!(time >= bound * (1.0 - 1e-6), "{entry} takes {time}s for {size}, below {bound}s, with {options}");
            let closest = &mut closest[names.iter().position(|it| *it == name).unwrap()];
            *closest = closest.min(time / bound);
        }
    }
    // Bounds of 0s would pass too.
    assert!(closest.iter().all(|ratio| *ratio < 1.1), "{names:?} come no closer than {closest:?}");
}
