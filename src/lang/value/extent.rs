//! A value's item count with all sharing expanded.
//!
//! Nesting `[xs, xs]` sixty times takes no time, but gives 2^60 items to print or compare. Counting each shared
//! container only once detects that as fast as the value was built.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Value;

struct Census {
    /// The item count of each shared container seen so far, by address.
    known: FxHashMap<*const (), f64>,
    /// The extra count for a value that is no container, such as a string's or range's length.
    weight: fn(&Value) -> usize,
}

impl Census {
    fn count(&mut self, value: &Value, depth: u32) -> Option<f64> {
        fn shared<T>(container: &Rc<T>) -> Option<*const ()> {
            (Rc::strong_count(container) > 1).then(|| Rc::as_ptr(container).cast())
        }
        let (address, items, map) = match value {
            Value::List(list) => (shared(list), &list[..], None),
            Value::Record(record) => (shared(record), &record.values[..], None),
            Value::Closure(closure) => (shared(closure), &closure.captured[..], None),
            Value::Map(map) => (shared(map), &[][..], Some(map.iter())),
            _ => return Some((self.weight)(value) as f64),
        };
        if let Some(known) = address.and_then(|address| self.known.get(&address)) {
            return Some(*known);
        }
        let depth = depth.checked_sub(1)?;
        let mut contents = items.iter().chain(map.into_iter().flatten().flat_map(|(key, value)| [&key.value, value]));
        let total = contents.try_fold(0.0, |total, item| Some(total + 1.0 + self.count(item, depth)?))?;
        self.known.extend(address.map(|address| (address, total)));
        Some(total)
    }
}

impl Value {
    /// The items at all levels, with `weight` more for each that is no container. None if the count would have to go
    /// more than `depth` levels down.
    pub fn extent(&self, depth: u32, weight: fn(&Value) -> usize) -> Option<f64> {
        Census { known: FxHashMap::default(), weight }.count(self, depth)
    }
}
