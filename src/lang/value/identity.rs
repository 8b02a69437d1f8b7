//! Whether one value can stand in for another without any script noticing.

use std::rc::Rc;

use super::Value;

impl Value {
    /// Stricter than `==`: kinds, signs of zero and the order of entries count too, and a task or group equals only
    /// itself. Gives up, with false, rather than look at more than `effort` items.
    pub fn is_identical(&self, other: &Value, mut effort: usize) -> bool {
        use Value::*;
        let mut pending = vec![(self, other)];
        while let Some(pair) = pending.pop() {
            let mut affords = |mine: usize, theirs: usize| {
                effort.checked_sub(mine).filter(|_| mine == theirs).map(|left| effort = left).is_some()
            };
            match pair {
                (None, None) | (Absent, Absent) | (Any, Any) => {}
                (Bool(a), Bool(b)) if a == b => {}
                (Int(a), Int(b)) if a == b => {}
                (Float(a), Float(b)) if a.to_bits() == b.to_bits() => {}
                (Quantity(of_a, a), Quantity(of_b, b)) if of_a == of_b && a.to_bits() == b.to_bits() => {}
                (Function(a), Function(b)) if a == b => {}
                (Range(a), Range(b)) if a == b => {}
                (Text(a), Text(b)) if Rc::ptr_eq(a, b) || a.as_str() == b.as_str() => {}
                (Group(a), Group(b)) if Rc::ptr_eq(a, b) => {}
                (Groups(a), Groups(b)) if Rc::ptr_eq(a, b) => {}
                (Handle(a), Handle(b)) if Rc::ptr_eq(a, b) => {}
                (List(a), List(b)) if Rc::ptr_eq(a, b) => {}
                (Record(a), Record(b)) if Rc::ptr_eq(a, b) => {}
                (Map(a), Map(b)) if Rc::ptr_eq(a, b) => {}
                (List(a), List(b)) if affords(a.len(), b.len()) => pending.extend(a.iter().zip(b.iter())),
                (Closure(a), Closure(b)) if a.function == b.function && affords(a.captured.len(), b.captured.len()) => {
                    pending.extend(a.captured.iter().zip(b.captured.iter()));
                }
                (Record(a), Record(b))
                    if affords(a.values.len(), b.values.len())
                        && a.fields().zip(b.fields()).all(|((a, _), (b, _))| a.as_str() == b.as_str()) =>
                {
                    pending.extend(a.values.iter().zip(b.values.iter()));
                }
                (Map(a), Map(b)) if affords(a.len(), b.len()) => {
                    pending.extend(a.iter().zip(b.iter()).flat_map(|(a, b)| [(&a.0.value, &b.0.value), (a.1, b.1)]));
                }
                _ => return false,
            }
        }
        true
    }
}
