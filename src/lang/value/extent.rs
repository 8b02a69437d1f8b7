//! How large a value is when all that it shares is written out.
//!
//! A list that holds one list twice, sixty times over, is built at once and stands for more items than anyone could
//! wait for. Counting each shared part once finds that out in the time that it took to build.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Value;

struct Census {
    /// By the address of each shared container.
    known: FxHashMap<*const (), f64>,
    /// What a string or range counts for, beyond the one item that it is.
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
