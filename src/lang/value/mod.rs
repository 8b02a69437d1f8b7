//! The values that scripts compute with. They are shared freely, and copied when written to.

mod collections;
mod compare;
mod display;
mod expect;
mod extent;
pub mod group;
mod identity;
mod kinds;
mod list;
mod map;
pub mod operators;
mod record;
mod size;
#[cfg(test)]
mod tests;
mod text;

use std::rc::Rc;

pub use collections::{MAX_ITEMS, MAX_TEXT, check_items, check_text};
use group::{Group, Groups};
pub use kinds::{KIND_NAMES, Kinds};
pub use list::{List, Mark};
pub use map::{Key, Map};
pub use record::{Record, Shape};
pub use size::{BOOLEAN_BYTES, NUMBER_BYTES};
pub use text::Text;

use crate::base::arenas::id_type;
use crate::base::units::Dimension;

/// Variants up to `Body` own nothing, so that overwriting one costs a single comparison.
#[derive(Clone, Debug, Default)]
#[repr(u32)]
pub enum Value {
    #[default]
    None,
    /// An omitted argument, or a global that is not initialized yet. Scripts never hold one.
    Absent,
    Any,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Never of [`Dimension::NUMBER`].
    Quantity(Dimension, f64),
    Function(Callee),
    /// The supervised body that a protocol watches: its slot, and the block's context to detect a reused slot.
    Body(u32, u64),
    Text(Rc<Text>),
    List(Rc<List>),
    Range(Rc<std::ops::Range<i64>>),
    Record(Rc<Record>),
    Map(Rc<Map>),
    Closure(Rc<Closure>),
    Group(Rc<Group>),
    /// The list in `parts().groups`, whose items are made when asked for.
    Groups(Rc<Groups>),
    Handle(Rc<Handle>),
}

const _: () = assert!(size_of::<Value>() == 16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub enum Callee {
    Script(u32),
    Builtin(u32),
    /// Registered through the Rust API.
    Native(u32),
}

#[derive(Debug)]
pub struct Closure {
    pub function: u32,
    pub captured: List,
}

/// What `async` gives. It never changes: the task's state and result lie in the runtime's table of handles.
#[derive(Debug)]
pub struct Handle {
    /// The world rank that started the task.
    pub rank: u32,
    pub slot: HandleId,
}

id_type!(
    /// A slot in the runtime's table of handles.
    pub HandleId
);

impl From<String> for Value {
    fn from(text: String) -> Self {
        Value::Text(Rc::new(text.into()))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.to_string().into()
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Value::List(Rc::new(List::new(items)))
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Value::Int(count as i64)
    }
}

impl From<u32> for Value {
    fn from(count: u32) -> Self {
        Value::Int(count.into())
    }
}

impl Value {
    pub fn quantity(dimension: Dimension, amount: f64) -> Value {
        if dimension == Dimension::NUMBER { Value::Float(amount) } else { Value::Quantity(dimension, amount) }
    }

    pub fn seconds(amount: f64) -> Value {
        Value::Quantity(Dimension::TIME, amount)
    }

    pub fn range(start: i64, end: i64) -> Value {
        Value::Range(Rc::new(start..end.max(start)))
    }

    pub fn record(shape: &Shape, values: Vec<Value>) -> Value {
        Value::Record(Rc::new(Record { shape: shape.clone(), values: List::new(values) }))
    }

    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        use Value::*;
        matches!(self, None | Absent | Any | Bool(_) | Int(_) | Float(_) | Quantity(..) | Function(_) | Body(..))
    }

    /// Assignment that inlines the common case, in which the old value needs no dropping.
    #[inline(always)]
    pub fn set(&mut self, value: Value) {
        if !self.is_plain() {
            self.clear_shared();
        }
        std::mem::forget(std::mem::replace(self, value));
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        if !self.is_plain() {
            self.clear_shared();
        }
    }

    #[inline(never)]
    fn clear_shared(&mut self) {
        *self = Value::None;
    }

    #[inline]
    pub fn take(&mut self) -> Value {
        std::mem::take(self)
    }

    /// The items of a list, or else the value alone.
    #[inline]
    pub fn one_or_many(&self) -> &[Value] {
        match self {
            Value::List(list) => list,
            one => std::slice::from_ref(one),
        }
    }

    /// An int, float or quantity as a dimension and an amount.
    #[inline]
    pub fn numeric(&self) -> Option<(Dimension, f64)> {
        match *self {
            Value::Int(int) => Some((Dimension::NUMBER, int as f64)),
            Value::Float(float) => Some((Dimension::NUMBER, float)),
            Value::Quantity(dimension, amount) => Some((dimension, amount)),
            _ => None,
        }
    }

    /// The size in bytes of a message that holds this value.
    #[inline]
    pub fn message_size(&self) -> f64 {
        match self {
            Value::None | Value::Absent | Value::Any => 0.0,
            Value::Bool(_) => BOOLEAN_BYTES,
            Value::Text(text) => text.len() as f64,
            Value::List(_) | Value::Record(_) | Value::Map(_) | Value::Closure(_) => size::measure(self),
            Value::Range(_) | Value::Groups(_) => NUMBER_BYTES * self.sequence_length().unwrap_or(0) as f64,
            _ => NUMBER_BYTES,
        }
    }

    /// The approximate bytes of memory that a shallow copy of the value takes.
    pub fn shallow_memory(&self) -> usize {
        match self {
            Value::Text(text) => text.len(),
            Value::List(list) => list.len() * size_of::<Value>(),
            Value::Record(record) => record.values.len() * size_of::<Value>(),
            Value::Map(map) => map.len() * 3 * size_of::<Value>(),
            _ => 0,
        }
    }

    /// The value's kind as error messages name it, such as "an int".
    pub fn kind(&self) -> String {
        let name = match self {
            Value::None | Value::Absent => "none",
            Value::Any => "`any`",
            Value::Bool(_) => "a boolean",
            Value::Int(_) => "an int",
            Value::Float(_) => "a float",
            Value::Quantity(dimension, _) => return dimension.describe(),
            Value::Function(_) | Value::Closure(_) => "a function",
            Value::Body(..) => "a body",
            Value::Text(_) => "a string",
            Value::List(_) | Value::Groups(_) => "a list",
            Value::Range(_) => "a range",
            Value::Record(_) => "a record",
            Value::Map(_) => "a map",
            Value::Group(_) => "a group",
            Value::Handle(_) => "a task handle",
        };
        name.to_string()
    }
}
