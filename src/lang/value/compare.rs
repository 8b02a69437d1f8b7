//! Equality, order and hashing.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::{Key, Value};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::hashing::{hash_text, mix};

const MAX_DEPTH: u32 = 500;
const MAX_ITEMS_IN_ALL: u32 = 500_000_000;
/// A walk measures the whole value once it has entered more than `FEW_CONTAINERS` containers with this many items in
/// all. Not sooner, since a comparison may stop at the first item of a long list.
const VISITS_UNCOUNTED: u64 = 1_000_000;
const FEW_CONTAINERS: u64 = 100;

/// Bounds a recursive walk over a value.
pub(super) struct Walk<'w> {
    whole: &'w Value,
    depth: u32,
    entered: u64,
    visits: u64,
    is_counted: bool,
}

impl<'w> Walk<'w> {
    pub(super) fn over(whole: &'w Value) -> Self {
        Walk { whole, depth: 0, entered: 0, visits: 0, is_counted: false }
    }

    /// Counts the whole value's items, and returns whether it exceeds the depth or item limit.
    #[cold]
    fn count_ahead(&mut self) -> bool {
        self.is_counted = true;
        self.whole.extent(MAX_DEPTH, |_| 0).is_none_or(|items| items > MAX_ITEMS_IN_ALL.into())
    }

    pub(super) fn descend<T>(&mut self, items: usize, inside: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let has_come_far = self.entered > FEW_CONTAINERS && self.visits > VISITS_UNCOUNTED;
        (self.entered, self.visits) = (self.entered + 1, self.visits + items as u64);
        let is_too_long =
            self.visits > MAX_ITEMS_IN_ALL.into() || (has_come_far && !self.is_counted && self.count_ahead());
        if self.depth >= MAX_DEPTH || is_too_long {
            let message = format!(
                "a value that is compared or printed may nest {MAX_DEPTH} deep and hold {MAX_ITEMS_IN_ALL} items in all"
            );
            return Err(Diagnostic::limit(message).help("keep the items in one flat list"));
        }
        self.depth += 1;
        let outcome = inside(self);
        self.depth -= 1;
        outcome
    }

    fn all_equal<'v>(&mut self, pairs: impl Iterator<Item = (&'v Value, Option<&'v Value>)>) -> Outcome<bool> {
        self.descend(pairs.size_hint().0, |walk| {
            for (mine, theirs) in pairs {
                if !theirs.map_or(Ok(false), |theirs| walk.equal(mine, theirs))? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    fn lists_equal(&mut self, a: &[Value], b: &[Value]) -> Outcome<bool> {
        Ok(a.len() == b.len() && self.all_equal(a.iter().zip(b.iter().map(Some)))?)
    }

    fn equal(&mut self, a: &Value, b: &Value) -> Outcome<bool> {
        use Value::*;
        if let Some(is_equal) = a.equals_at_once(b) {
            return Ok(is_equal);
        }
        Ok(match (a, b) {
            (Any, Any) => true,
            (Int(_) | Float(_), Int(_) | Float(_)) => number_order(a, b) == Some(Ordering::Equal),
            (Range(a), Range(b)) => a == b || (a.is_empty() && b.is_empty()),
            (List(a), List(b)) => self.lists_equal(a, b)?,
            (List(_) | Groups(_), List(_) | Groups(_)) => self.lists_equal(&a.items("`==`")?, &b.items("`==`")?)?,
            (Record(a), Record(b)) => {
                a.values.len() == b.values.len() && self.all_equal(a.fields().map(|(name, it)| (it, b.get(name))))?
            }
            (Map(a), Map(b)) => a.len() == b.len() && self.all_equal(a.iter().map(|(key, it)| (it, b.get(key))))?,
            (Closure(a), Closure(b)) => a.function == b.function && self.lists_equal(&a.captured, &b.captured)?,
            (Group(a), Group(b)) => a.context == b.context,
            (Handle(a), Handle(b)) => Rc::ptr_eq(a, b),
            (Body(_, a), Body(_, b)) => a == b,
            _ => false,
        })
    }

    fn order(&mut self, a: &Value, b: &Value) -> Outcome<Option<Ordering>> {
        use Value::*;
        match (a, b) {
            (Int(_) | Float(_), Int(_) | Float(_)) => Ok(number_order(a, b)),
            (Quantity(of_a, a), Quantity(of_b, b)) if of_a == of_b => Ok(a.partial_cmp(b)),
            (Quantity(_, a), Float(b)) if b.is_infinite() => Ok(a.partial_cmp(b)),
            (Float(a), Quantity(_, b)) if a.is_infinite() => Ok(a.partial_cmp(b)),
            (Text(a), Text(b)) => Ok(Some(a.as_str().cmp(b))),
            (List(a), List(b)) => self.descend(a.len().min(b.len()), |walk| {
                for (a, b) in a.iter().zip(b.iter()) {
                    match walk.order(a, b)? {
                        Some(Ordering::Equal) => {}
                        decided => return Ok(decided),
                    }
                }
                Ok(Some(a.len().cmp(&b.len())))
            }),
            _ => Err(super::operators::mismatch("compare", a, "with", b)),
        }
    }

    /// The hash is the same on every machine and in every release, since keyed random draws depend on it.
    fn hash(&mut self, value: &Value) -> Outcome<u64> {
        Ok(match value {
            Value::None => 1,
            Value::Bool(truth) => mix(2, u64::from(*truth)),
            Value::Int(int) => mix(3, *int as u64),
            Value::Float(float) if float.fract() == 0.0 && float.abs() <= TWO_TO_63 => mix(3, *float as i64 as u64),
            Value::Float(float) if !float.is_nan() => mix(4, float.to_bits()),
            Value::Quantity(of, amount) if !amount.is_nan() => mix(mix(5, of.bits().into()), (amount + 0.0).to_bits()),
            Value::Text(text) => mix(6, hash_text(text)),
            Value::List(list) => {
                self.descend(list.len(), |walk| list.iter().try_fold(7, |hash, item| Ok(mix(hash, walk.hash(item)?))))?
            }
            // A sum, since the order of fields does not matter.
            Value::Record(record) => self.descend(record.values.len(), |walk| {
                record
                    .fields()
                    .try_fold(8u64, |sum, (name, it)| Ok(sum.wrapping_add(mix(hash_text(name), walk.hash(it)?))))
            })?,
            Value::Group(group) => mix(9, group.context),
            _ => {
                return Err(Diagnostic::error(format!("{} cannot be a key", value.summary()))
                    .help("keys are numbers, quantities, strings, booleans, none, and lists or records of these"));
            }
        })
    }
}

const TWO_TO_63: f64 = (1u64 << 63) as f64;

/// Compares ints and floats exactly, even ints that no float can represent.
fn number_order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Int(int), Value::Float(float)) => {
            Some((*int as f64).partial_cmp(float)?.then(i128::from(*int).cmp(&(*float as i128))))
        }
        (Value::Float(_), Value::Int(_)) => number_order(b, a).map(Ordering::reverse),
        _ => None,
    }
}

impl Value {
    /// [`Value::equals`] in the commonest cases that need no walk. None for the others.
    #[inline]
    pub fn equals_at_once(&self, other: &Value) -> Option<bool> {
        Some(match (self, other) {
            (Value::None, it) | (it, Value::None) => matches!(it, Value::None),
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Quantity(of_a, a), Value::Quantity(of_b, b)) => of_a == of_b && a == b,
            (Value::Text(a), Value::Text(b)) => a == b,
            (Value::Function(a), Value::Function(b)) => a == b,
            _ => return None,
        })
    }

    #[inline]
    pub fn equals(&self, other: &Value) -> Outcome<bool> {
        self.equals_at_once(other).map_or_else(|| Walk::over(self).equal(self, other), Ok)
    }

    /// None where a NaN leaves the two unordered.
    pub fn order(&self, other: &Value) -> Outcome<Option<Ordering>> {
        Walk::over(self).order(self, other)
    }

    pub fn stable_hash(&self) -> Outcome<u64> {
        Walk::over(self).hash(self)
    }
}

impl Key {
    pub fn new(value: &Value) -> Outcome<Key> {
        Ok(Key { hash: value.stable_hash()?, value: value.clone() })
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Key) -> bool {
        self.hash == other.hash && self.value.equals(&other.value).unwrap_or(false)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}
