//! The kinds of values, as `kind_of` names them.

use super::Value;

pub const KIND_NAMES: [&str; 15] = [
    "none", "any", "bool", "int", "float", "quantity", "function", "body", "string", "list", "range", "record", "map",
    "group", "task",
];

impl Value {
    /// The index of the value's kind in [`KIND_NAMES`].
    #[inline]
    pub fn kind_index(&self) -> usize {
        match self {
            Value::None | Value::Absent => 0,
            Value::Any => 1,
            Value::Bool(_) => 2,
            Value::Int(_) => 3,
            Value::Float(_) => 4,
            Value::Quantity(..) => 5,
            Value::Function(_) | Value::Closure(_) => 6,
            Value::Body(..) => 7,
            Value::Text(_) => 8,
            Value::List(_) | Value::Groups(_) => 9,
            Value::Range(_) => 10,
            Value::Record(_) => 11,
            Value::Map(_) => 12,
            Value::Group(_) => 13,
            Value::Handle(_) => 14,
        }
    }
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kinds(u16);

impl Kinds {
    /// Those whose names pass the test.
    pub fn named(test: impl Fn(&str) -> bool) -> Kinds {
        Kinds(KIND_NAMES.iter().enumerate().map(|(index, name)| u16::from(test(name)) << index).sum())
    }

    #[inline]
    pub fn include(self, value: &Value) -> bool {
        self.0 >> value.kind_index() & 1 != 0
    }

    pub fn has_name(self, name: &str) -> bool {
        KIND_NAMES.iter().position(|known| *known == name).is_some_and(|index| self.0 >> index & 1 != 0)
    }
}
