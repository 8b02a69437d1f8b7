//! The run of a REPL's inputs, which goes on from a copy of the run before it.

use std::rc::Rc;

use self_cell::self_cell;

use super::engine::{Ending, Engine};
pub use super::running::Ground;
use super::running::{conclude, prepare};
use super::{ProgressHook, Run, Settings, constants, report_limit};
use crate::base::diagnostic::{Cause, Outcome};
use crate::lang::env::{Image, Stream};
use crate::lang::ir::Code;
use crate::ranks::log::Line;
use crate::ranks::{Answers, Shortcuts};

self_cell!(
    struct Loaded {
        owner: Code,
        #[covariant]
        dependent: Image,
    }
);

/// What an engine borrows.
struct Basis {
    loaded: Loaded,
    ground: Rc<Ground>,
    constants_random: Stream,
}

self_cell!(
    struct Stopped {
        owner: Rc<Basis>,
        #[not_covariant]
        dependent: Engine,
    }
);

/// A run as it was when its first rank had finished the last input.
pub struct Checkpoint {
    engine: Stopped,
    shortcuts: Shortcuts,
}

/// What comes of the inputs.
#[derive(Default)]
pub struct Sequel {
    /// It has no topology and placement, and only the lines that were printed after the new checkpoint.
    pub run: Run,
    pub ground: Rc<Ground>,
    pub answers: Answers,
    /// Whether the run went on from the earlier checkpoint, and so has not printed the lines before that again.
    pub has_resumed: bool,
    /// The lines that it printed before the new checkpoint.
    pub settled: Vec<Line>,
    /// None if no rank has finished the last input.
    pub checkpoint: Option<Checkpoint>,
}

/// Runs a session's code, from the `earlier` checkpoint if the code extends that one's. The settings have to be the same
/// as then. An error means that the input is bad, and that no rank has run.
pub fn run_inputs(
    code: Code,
    settings: &Settings,
    earlier: Option<&Checkpoint>,
    progress: Option<ProgressHook>,
) -> Outcome<Sequel> {
    let sequel = match earlier.filter(|it| code.extends(it.engine.borrow_owner().loaded.borrow_owner())) {
        Some(earlier) => earlier.resume(code, settings, progress),
        None => start(code, settings, progress),
    };
    match sequel {
        Ok(sequel) => Ok(Sequel { run: report_limit(Ok(sequel.run))?, ..sequel }),
        Err(error) => Ok(Sequel { run: report_limit(Err(error))?, ..Sequel::default() }),
    }
}

fn start(code: Code, settings: &Settings, progress: Option<ProgressHook>) -> Outcome<Sequel> {
    let mut prepared = None;
    let loaded = Loaded::try_new(code, |code| {
        prepare(code, settings).map(|(image, ground, start)| {
            prepared = Some((ground, start));
            image
        })
    })?;
    let (ground, start) = prepared.expect("the image comes with the rest");
    let (program, constants_random) = (start.program, start.constants_random.clone());
    let basis = Rc::new(Basis { loaded, ground: ground.into(), constants_random });
    let progress = progress.map(|hook| hook as ProgressHook);
    let mut engine = start.engine(basis.loaded.borrow_dependent(), &basis.ground, settings, progress);
    engine.runtime.follow_inputs(Shortcuts::default());
    let ending = engine.start(program).and_then(|()| engine.finish());
    Ok(finish(engine, ending, &basis, settings))
}

impl Checkpoint {
    fn resume(&self, code: Code, settings: &Settings, progress: Option<ProgressHook>) -> Outcome<Sequel> {
        self.engine.with_dependent(|earlier, stopped| {
            let (mut meter, mut journal) = (stopped.runtime.meter.clone(), stopped.runtime.journal.clone());
            let mut constants_random = earlier.constants_random.clone();
            let loaded = Loaded::try_new(code, |code| {
                let (mut image, known) =
                    (Image::new(code, settings.seed), &earlier.loaded.borrow_dependent().constants);
                image.constants[..known.len()].clone_from_slice(known);
                constants::evaluate(&mut image, &mut constants_random, &settings.params, &mut meter, &mut journal)
                    .map(|()| image)
            })?;
            let basis = Rc::new(Basis { loaded, ground: earlier.ground.clone(), constants_random });
            let mut engine = basis.fork(stopped, progress.map(|hook| hook as ProgressHook));
            (engine.runtime.meter, engine.runtime.journal) = (meter, journal);
            engine.runtime.follow_inputs(self.shortcuts.clone());
            let ending = engine.resume();
            Ok(Sequel { has_resumed: true, ..finish(engine, ending, &basis, settings) })
        })
    }
}

impl Basis {
    fn fork<'f>(&'f self, engine: &Engine, progress: Option<ProgressHook<'f>>) -> Engine<'f> {
        let machine = engine.runtime.world.fork(&self.ground.topology, &self.ground.placement, progress);
        engine.fork(machine, self.loaded.borrow_dependent())
    }
}

/// Takes the checkpoint if the engine has stopped for it, and runs the rest.
fn finish(mut engine: Engine, mut ending: Outcome<Ending>, basis: &Rc<Basis>, settings: &Settings) -> Sequel {
    let (mut stopped, mut settled) = (None, Vec::new());
    if ending.as_ref().is_err_and(|error| error.cause == Some(Cause::EndOfInputs)) {
        settled = std::mem::take(&mut engine.runtime.journal.lines);
        stopped = Some(Stopped::new(basis.clone(), |basis| basis.fork(&engine, None)));
        ending = engine.resume();
    }
    let inputs = engine.runtime.take_inputs();
    Sequel {
        run: conclude(engine, ending, &basis.ground, settings),
        ground: basis.ground.clone(),
        answers: inputs.answers,
        has_resumed: false,
        settled,
        checkpoint: stopped.map(|engine| Checkpoint { engine, shortcuts: inputs.shortcuts.for_next_run() }),
    }
}
