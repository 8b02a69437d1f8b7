//! A simulation that is forked in mid-run ends as if it had never been, whatever the original does meanwhile.

use super::running::{conclude, prepare};
use super::{Run, Settings};
use crate::{Compiler, Model};

/// It has each kind of state that a fork has to get a copy of: handles and their results, the counts of blocks that tasks
/// share, open bodies and agreements, random streams, computations, transfers, and events of the topology.
const BUSY: &str = r#"
topology {
  site near { cluster c { hosts: 2, overhead: 3us, buffer: 4kB } }
  site far { cluster c { hosts: 3, cores: 2 } }
  link wide: near.c <-> far.c { bandwidth: 100Mbps, latency: 300us }
  every 1ms { set wide { load: uniform(0, 0.5) } }
}
var visits = []
fn slow_sum(value) { compute uniform(0s, 1ms); allreduce(value, size: 20kB) }
program {
  let early = async fn() { [rank] }()
  let never = async sleep 1h
  isolated {
    for turn in 0..3 {
      let sum = async slow_sum(rank + turn)
      visits.push(await sum)
      within split(rank % 2) { barrier }
    }
  }
  cancel(never)
  let found = search {
    until terminated {
      if rank == 0 { async send 3 to 1 }
      loop { let depth = recv; for _ in 0..min(depth, 2) { async send depth - 1 to uniform_int(0, ranks) size 70kB } }
    }
    if rank == 4 { eureka visits }
    loop { alltoall(0..ranks, size: 3kB) }
  }
  print(found, await early, now())
}
"#;

fn outcome(run: &Run) -> String {
    let steps = run.history.as_ref().map(|history| (history.steps.len(), history.waits.len(), history.last_step));
    format!("{:?}", (run.status, &run.finish, run.totals, &run.journal.lines, &run.links, steps))
}

#[test]
fn a_fork_and_its_original_end_alike() {
    let program = Compiler::new().compile("busy.gcs", BUSY).unwrap();
    for (_, model) in Model::NAMES {
        let settings = Settings { model, keeps_history: true, eager_limit: Some(10e3), ..Settings::default() };
        // Gives the outcome, and the number of rounds.
        let run = |forked_at: Option<usize>, keeps_fork: bool| {
            let (image, ground, start) = prepare(&program.code, &settings).unwrap();
            let (first, mut engine) = (start.program, start.engine(&image, &ground, &settings, None));
            engine.start(first).unwrap();
            for round in 0.. {
                if forked_at == Some(round) {
                    let mut other =
                        engine.fork(engine.runtime.world.fork(&ground.topology, &ground.placement, None), &image);
                    if keeps_fork {
                        std::mem::swap(&mut engine, &mut other);
                    }
                    other.finish().unwrap();
                }
                if let Some(ending) = engine.step().unwrap() {
                    let run = conclude(engine, Ok(ending), &ground, &settings);
                    assert!(run.status == crate::Status::Ok, "{model:?}: {:?}", run.diagnostics);
                    return (outcome(&run), round);
                }
            }
            unreachable!()
        };
        let plain = run(None, false);
        assert!(plain.1 > 100, "{model:?}");
        for (forked_at, keeps_fork) in (0..plain.1).step_by(plain.1 / 20).zip([true, false].into_iter().cycle()) {
            assert_eq!(run(Some(forked_at), keeps_fork), plain, "{model:?}, forked after {forked_at} rounds");
        }
    }
}
