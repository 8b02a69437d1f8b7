//! Collects from each rank how long the last input took, and its value.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::diagnostic::clipped;
use crate::lang::ir::Native;
use crate::lang::value::Value;

/// Characters of a value that are kept: about a screen.
const LONGEST: usize = 2000;

#[derive(Default)]
pub struct Outcomes {
    began: FxHashMap<u32, f64>,
    /// The most seconds that a rank has spent in the input.
    pub longest: f64,
    /// The ranks that have finished the input, keyed by their value's clipped text and a hash of its full text.
    pub values: IndexMap<(String, u64), Vec<u32>, FxBuildHasher>,
}

#[derive(Default)]
pub struct Marks(Arc<Mutex<Outcomes>>);

impl Marks {
    /// The native function for [`crate::lang::compile::repl::Purpose::Run`]. No script can spell its name.
    pub fn function(&self) -> Native {
        let outcomes = self.0.clone();
        let body = move |arguments: &[Value]| {
            let mut outcomes = outcomes.lock().unwrap_or_else(PoisonError::into_inner);
            match *arguments {
                [Value::Int(rank), Value::Quantity(_, now)] => drop(outcomes.began.insert(rank as u32, now)),
                [Value::Int(rank), Value::Quantity(_, now), ref value] => {
                    let began = outcomes.began.remove(&(rank as u32)).unwrap_or(now);
                    outcomes.longest = outcomes.longest.max(now - began);
                    let text = value.to_literal();
                    let key = (clipped(&text, LONGEST), FxBuildHasher.hash_one(&text));
                    outcomes.values.entry(key).or_default().push(rank as u32);
                }
                _ => {}
            }
            Ok(Value::None)
        };
        Native { name: "<end of an input>".into(), body: Arc::new(body) }
    }

    pub fn take(&self) -> Outcomes {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
