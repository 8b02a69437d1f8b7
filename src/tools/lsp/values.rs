//! Works out a constant's value, within limits that keep an endless one from holding up the server.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use crate::base::diagnostic::{Outcome, Severity, clipped};
use crate::base::source::Span;
use crate::lang::compile::STACK_BYTES;
use crate::lang::compile::analysis::{Analysis, Unevaluable};
use crate::lang::env::{Image, Limits, Meter, Stream};
use crate::lang::ir::Code;
use crate::ranks::log::Journal;
use crate::worlds::sim::{Settings, evaluate_constants};

const STEPS: u64 = 200_000;
const MEMORY_BYTES: f64 = 16e6;
/// A step may take long, such as a comparison of large lists. So the evaluation has a thread, which is left behind
/// after this time, and ends when its steps run out.
const PATIENCE: Duration = Duration::from_millis(500);
const MOST_THREADS: usize = 4;
const TOO_COSTLY: &str = "Its value takes too much time or memory to work out here.";

#[derive(Default)]
pub struct Evaluator {
    /// Each thread holds a clone while it runs.
    running: Arc<()>,
}

impl Evaluator {
    /// A sentence in Markdown with the value of the constant declared at `name`, or with the reason why it has none.
    pub fn describe(&self, analysis: &Analysis, name: Span) -> String {
        let code = match analysis.code_of_constant(name) {
            Ok(_) if Arc::strong_count(&self.running) > MOST_THREADS => return TOO_COSTLY.into(),
            Ok(code) => code,
            Err(Unevaluable::HasErrors) => return "Its value depends on code with errors.".into(),
            Err(Unevaluable::ReadsFiles) => return "Its value depends on a file, which only a run reads.".into(),
        };
        let (running, (sender, receiver)) = (self.running.clone(), mpsc::channel());
        let _detached = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let _ = sender.send(evaluate(&code));
            drop(running);
        });
        match receiver.recv_timeout(PATIENCE) {
            Ok(Ok(sentence)) => sentence,
            Ok(Err(error)) if error.severity != Severity::Limit => {
                format!("Working out its value fails: {}", clipped(&error.message, 200))
            }
            _ => TOO_COSTLY.into(),
        }
    }
}

fn evaluate(code: &Code) -> Outcome<String> {
    let seed = Settings::default().seed;
    let (mut image, mut random) = (Image::new(code, seed), Stream::for_constants(seed));
    let mut meter = Meter::new(Limits { steps: STEPS, memory: MEMORY_BYTES, ..Limits::default() });
    evaluate_constants(&mut image, &mut random, &[], &mut meter, &mut Journal::default())?;
    // In a run, the constants above it would have drawn from the stream first.
    let title = if random == Stream::for_constants(seed) { "Value" } else { "One of its random values" };
    let (value, kind) = (image.constants[0].excerpt(), image.constants[0].kind());
    Ok(if value.contains('`') {
        format!("{title}: `` {value} ``, {kind}")
    } else {
        format!("{title}: `{value}`, {kind}")
    })
}
