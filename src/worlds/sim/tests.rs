//! A simulation that is cloned in mid-run ends as if it had never been, whatever the original does meanwhile.

use super::{Run, Settings, set_up_and_run};
use crate::{Compiler, Model};

/// It has each kind of state that a clone has to get a copy of: handles and their results, the counts of blocks that tasks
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
fn a_clone_and_its_original_end_alike() {
    let program = Compiler::new().compile("busy.gcs", BUSY).unwrap();
    for (_, model) in Model::NAMES {
        let settings = Settings { model, keeps_history: true, eager_limit: Some(10e3), ..Settings::default() };
        let mut rounds = 0;
        let plain = set_up_and_run(&program.code, &settings, None, |engine| {
            loop {
                rounds += 1;
                if let Some(ending) = engine.step()? {
                    return Ok(ending);
                }
            }
        });
        let plain = plain.unwrap();
        assert!(plain.status == crate::Status::Ok && rounds > 100, "{model:?}: {:?}", plain.diagnostics);
        for (cloned_at, keeps_clone) in (0..rounds).step_by(rounds / 20).zip([true, false].into_iter().cycle()) {
            let run = set_up_and_run(&program.code, &settings, None, |engine| {
                (0..cloned_at).try_for_each(|_| engine.step().map(drop))?;
                let mut other = engine.clone();
                if keeps_clone {
                    std::mem::swap(engine, &mut other);
                }
                other.finish()?;
                engine.finish()
            });
            assert_eq!(outcome(&run.unwrap()), outcome(&plain), "{model:?}, cloned after {cloned_at} rounds");
        }
    }
}
