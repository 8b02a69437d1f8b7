//! The built-in functions: how each is called, what it does, and what `measure` charges for it.
//!
//! A private built-in that has the name of a library function is its *twin*. The library calls the twin, for speed, and
//! the copies that `gcs doc --source` prints call the function, so the two have to do the same.

mod collections;
mod format;
mod maths;
mod random;
mod reductions;
mod text;
mod trees;
mod world;

pub use collections::iterable;
pub use world::Service;

use crate::base::diagnostic::Outcome;
use crate::lang::env::Env;
use crate::lang::ir::Signature;
use crate::lang::value::{Value, check_items};

pub struct Builtin {
    /// The call's form, in backquotes: `?` marks an optional parameter, and `...` any number of further arguments.
    pub form: &'static str,
    pub cost: Cost,
    pub doc: &'static str,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub enum Action {
    Pure(fn(&mut Call) -> Outcome<Value>),
    Service(Service),
}

/// What `measure` charges for a call. A published cost never changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cost {
    Flops(u64),
    /// A flop for each item of the one list given, or else for each argument.
    PerItem,
    /// n × ⌈log2 n⌉ flops for n items.
    Sorting,
}

const FREE: Cost = Cost::Flops(0);

/// A short string or list takes the memory of about this many numbers.
const ITEMS_A_PIECE: usize = 5;

impl Cost {
    pub fn flops(self, arguments: &[Value]) -> u64 {
        let items = || arguments.first().and_then(Value::sequence_length).unwrap_or(arguments.len()) as u64;
        let items = || items().min(1 << 40);
        match self {
            Cost::Flops(flops) => flops,
            Cost::PerItem => items(),
            Cost::Sorting => items() * u64::from(items().next_power_of_two().trailing_zeros()),
        }
    }

    pub fn describe(self) -> String {
        match self {
            Cost::Flops(flops) => flops.to_string(),
            Cost::PerItem => "1 an item".into(),
            Cost::Sorting => "n × ⌈log2 n⌉".into(),
        }
    }
}

/// A call in progress.
pub struct Call<'a, 'e, 'c> {
    /// The function's name as error messages give it.
    pub role: &'static str,
    /// One for each parameter, with [`Value::Absent`] for those left out.
    pub arguments: &'a mut [Value],
    pub env: &'a mut Env<'e, 'c>,
}

impl Call<'_, '_, '_> {
    fn given(&self, index: usize) -> Option<&Value> {
        self.arguments.get(index).filter(|value| !matches!(value, Value::Absent))
    }

    /// Fails if `count` short strings or lists would exceed the memory limit. Called before they are allocated.
    fn afford_pieces(&self, count: usize) -> Outcome<()> {
        check_items(count)?;
        self.env.meter.afford(count * ITEMS_A_PIECE * size_of::<Value>())
    }

    fn number(&self, index: usize) -> Outcome<f64> {
        self.arguments[index].as_number(self.role)
    }

    fn text(&self, index: usize) -> Outcome<&str> {
        self.arguments[index].as_text(self.role)
    }

    fn items(&self, index: usize) -> Outcome<std::borrow::Cow<'_, [Value]>> {
        if let range @ Value::Range(_) = &self.arguments[index] {
            self.env.meter.afford_items(range.length()?)?;
        }
        self.arguments[index].items(self.role)
    }
}

const fn pure(form: &'static str, cost: Cost, doc: &'static str, body: fn(&mut Call) -> Outcome<Value>) -> Builtin {
    Builtin { form, cost, doc, action: Action::Pure(body) }
}

pub const SECTIONS: [(&str, &[Builtin]); 6] = [
    ("Maths", maths::TABLE),
    ("Lists, maps and records", collections::TABLE),
    ("Strings", text::TABLE),
    ("Random draws", random::TABLE),
    ("The run and its network", world::RUN),
    ("Tasks, groups and protocols", world::COORDINATION),
];

/// A built-in's number is its section's index times `SECTION_SIZE`, plus its index in that section.
const SECTION_SIZE: u32 = 256;

/// The sections that only the library can name. Their numbers follow those of [`SECTIONS`].
const PRIVATE: [&[Builtin]; 3] = [world::PRIVATE, reductions::TABLE, trees::TABLE];

#[inline]
fn find(number: u32) -> Option<&'static Builtin> {
    let section = (number / SECTION_SIZE) as usize;
    let table = match SECTIONS.get(section) {
        Some((_, table)) => table,
        None => PRIVATE.get(section - SECTIONS.len())?,
    };
    table.get((number % SECTION_SIZE) as usize)
}

#[inline]
pub fn get(number: u32) -> &'static Builtin {
    find(number).expect("the verifier checks the numbers of built-ins")
}

pub fn exists(number: u32) -> bool {
    find(number).is_some()
}

/// The number of a built-in that users' files cannot name.
pub fn private(name: &str) -> Option<u32> {
    let sections = (SECTIONS.len() as u32..).zip(PRIVATE);
    let mut all = sections.flat_map(|(section, table)| (section * SECTION_SIZE..).zip(table));
    let is_named = |builtin: &Builtin| builtin.form[1..].strip_prefix(name).is_some_and(|rest| rest.starts_with('('));
    all.find(|(_, builtin)| is_named(builtin)).map(|(number, _)| number)
}

pub fn all() -> impl Iterator<Item = (u32, &'static Builtin)> {
    (0..).zip(SECTIONS).flat_map(|(section, (_, table))| (section * SECTION_SIZE..).zip(table))
}

impl Builtin {
    fn name_and_parameters(&self) -> (&'static str, &'static str) {
        self.form.trim_matches(['`', ')']).split_once('(').unwrap_or_default()
    }

    pub fn name(&self) -> &'static str {
        self.name_and_parameters().0
    }

    pub fn signature(&self) -> Signature {
        let (name, list) = self.name_and_parameters();
        let named = list.split(", ").filter(|parameter| !matches!(*parameter, "" | "..."));
        let parameters = named.map(|it| (it.trim_end_matches('?').to_string(), it.ends_with('?'))).collect();
        Signature { name: name.to_string(), parameters, variadic: list.ends_with("...") }
    }
}

/// A world rank's number in the current group, or `none` if it is no member.
pub fn current_rank(world_rank: u32, env: &Env) -> Value {
    env.group.and_then(|(members, _)| members.position(world_rank)).map_or(Value::None, Value::from)
}
