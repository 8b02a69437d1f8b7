//! Load profiles given by a function: `f(step)` returns `[load, duration]`, and a duration of `none` means forever.

use std::ops::Range;

use super::machine::Machine;
use super::script::Script;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Span;
use crate::base::units::Dimension;
use crate::lang::value::Value;
use crate::lang::vm::Task;
use crate::lang::vocabulary::Declaration;
use crate::network::topology::{HostSpec, LinkSpec};

#[derive(Clone)]
pub struct Profile {
    /// The hosts and the links whose load this profile sets.
    pub targets: [Range<u32>; 2],
    function: Value,
    pub span: Span,
    step: i64,
}

impl Profile {
    pub fn new(targets: [Range<u32>; 2], (function, span): (&Value, Span)) -> Profile {
        Profile { targets, function: function.clone(), span, step: 0 }
    }

    /// Applies the next step's load, and returns its duration in seconds. `None` means forever.
    pub fn advance(&mut self, script: &mut Script, machine: &mut Machine) -> Outcome<Option<f64>> {
        let located = |error: Diagnostic| if error.span().is_some() { error } else { error.at(self.span) };
        let task = Task::calling(script.image.code, &self.function, [Value::Int(self.step)]).map_err(located)?;
        let mut refuse =
            |_: &mut Task, _: &_, _: &mut _| Err(Diagnostic::error("a `load` function cannot change the network"));
        let given = script.run_for(task, Some(self.span), &mut refuse)?;
        let (load, seconds) = load_and_duration(&given).map_err(located)?;
        self.step += 1;
        let [hosts, links] = self.targets.clone();
        hosts.for_each(|host| machine.set_host(host, HostSpec { load, ..*machine.cores.host(host) }));
        links.for_each(|link| {
            machine.network.set_link(link, LinkSpec { load, ..*machine.network.link(link) }, machine.now)
        });
        Ok(seconds)
    }
}

fn load_and_duration(given: &Value) -> Outcome<(f64, Option<f64>)> {
    let items = if let Value::List(items) = given { &items[..] } else { &[] };
    let [load, duration] = items else {
        return Err(Diagnostic::error(format!(
            "a `load` function has to give [load, duration], not {}",
            given.excerpt()
        )));
    };
    let fraction = load.as_number("`load`")?;
    crate::lang::properties::find(Declaration::Set, "load")?.check(load)?;
    let seconds =
        if let Value::None = duration { None } else { Some(duration.as_amount(Dimension::TIME, "a load's duration")?) };
    if seconds == Some(0.0) {
        return Err(Diagnostic::error("a load's duration has to be above 0s").help("give `none` for one that lasts"));
    }
    Ok((fraction, seconds))
}
