//! Lists, records and maps. Nothing here recurses, so values may nest to any depth.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Value;
use crate::base::diagnostic::{Diagnostic, Outcome};

pub const MAX_ITEMS: usize = 100_000_000;
pub const MAX_TEXT: usize = 1_000_000_000;

/// The cached message size of a container that has changed since it was last measured.
const UNMEASURED: f64 = -1.0;

#[cold]
fn too_long(what: &str, most: usize, unit: &str) -> Diagnostic {
    Diagnostic::limit(format!("{what} may hold at most {most} {unit}"))
        .help("to send much data, give the message a `size` instead of building the data")
}

#[inline]
pub fn check_items(count: usize) -> Outcome<()> {
    if count <= MAX_ITEMS { Ok(()) } else { Err(too_long("a list or map", MAX_ITEMS, "items")) }
}

#[inline]
pub fn check_text(bytes: usize, most: usize) -> Outcome<()> {
    if bytes <= most { Ok(()) } else { Err(too_long("a string", most, "bytes")) }
}

#[derive(Clone, Debug)]
pub struct List {
    items: Vec<Value>,
    size: Cell<f64>,
}

impl List {
    pub fn new(items: Vec<Value>) -> Self {
        List { items, size: Cell::new(UNMEASURED) }
    }

    #[inline(always)]
    pub fn edit(&mut self) -> &mut Vec<Value> {
        self.size.set(UNMEASURED);
        &mut self.items
    }
}

impl std::ops::Deref for List {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        &self.items
    }
}

impl Drop for List {
    fn drop(&mut self) {
        release(self.items.iter_mut());
    }
}

/// The names of a record's fields, shared by all records from one literal.
#[derive(Clone, Debug)]
pub struct Shape(Rc<Vec<Rc<String>>>);

impl Shape {
    pub fn new(names: Vec<Rc<String>>) -> Self {
        Shape(Rc::new(names))
    }

    pub fn of(names: &[&str]) -> Self {
        Shape::new(names.iter().map(|name| Rc::new(name.to_string())).collect())
    }

    pub fn names(&self) -> &[Rc<String>] {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub shape: Shape,
    pub values: List,
}

impl Record {
    #[inline]
    pub fn position(&self, name: &Rc<String>) -> Option<usize> {
        let names = self.shape.names();
        let same_literal = names.iter().position(|field| Rc::ptr_eq(field, name));
        same_literal.or_else(|| names.iter().position(|field| field == name))
    }

    #[inline]
    pub fn get(&self, name: &Rc<String>) -> Option<&Value> {
        self.position(name).map(|position| &self.values[position])
    }

    pub fn fields(&self) -> impl Iterator<Item = (&Rc<String>, &Value)> {
        self.shape.names().iter().zip(self.values.iter())
    }

    pub fn add_field(&mut self, name: Rc<String>, value: Value) {
        Rc::make_mut(&mut self.shape.0).push(name);
        self.values.edit().push(value);
    }
}

/// A value that [`Key::new`] has found fit to be hashed and compared.
#[derive(Clone, Debug)]
pub struct Key {
    pub value: Value,
    pub(super) hash: u64,
}

type Entries = IndexMap<Key, Value, FxBuildHasher>;

#[derive(Clone, Debug)]
pub struct Map {
    entries: Entries,
    size: Cell<f64>,
}

impl Default for Map {
    fn default() -> Self {
        Map { entries: Entries::default(), size: Cell::new(UNMEASURED) }
    }
}

impl Map {
    pub fn edit(&mut self) -> &mut Entries {
        self.size.set(UNMEASURED);
        &mut self.entries
    }
}

impl std::ops::Deref for Map {
    type Target = Entries;

    fn deref(&self) -> &Entries {
        &self.entries
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        release(self.entries.values_mut());
    }
}

/// Drops the containers among `values` iteratively, so that deep nesting cannot overflow the stack.
#[inline]
fn release<'v>(values: impl Iterator<Item = &'v mut Value>) {
    fn set_aside<'v>(values: impl Iterator<Item = &'v mut Value>, pending: &mut Vec<Value>) {
        for value in values {
            match value {
                Value::List(list) if list.len() < 8 && list.iter().all(Value::is_plain) => {}
                Value::List(_) | Value::Record(_) | Value::Map(_) | Value::Closure(_) => {
                    pending.push(value.take());
                }
                _ => {}
            }
        }
    }
    let mut pending = Vec::new();
    set_aside(values, &mut pending);
    while let Some(mut value) = pending.pop() {
        let pending = &mut pending;
        match &mut value {
            Value::List(it) => Rc::get_mut(it).map(|list| set_aside(list.items.iter_mut(), pending)),
            Value::Record(it) => Rc::get_mut(it).map(|record| set_aside(record.values.items.iter_mut(), pending)),
            Value::Closure(it) => Rc::get_mut(it).map(|closure| set_aside(closure.captured.items.iter_mut(), pending)),
            Value::Map(it) => Rc::get_mut(it).map(|map| set_aside(map.entries.values_mut(), pending)),
            _ => None,
        };
    }
}

/// A container's size cache and contents.
fn contents(value: &Value) -> Option<(&Cell<f64>, impl Iterator<Item = &Value>)> {
    let (size, items, map) = match value {
        Value::List(list) => (&list.size, &list[..], None),
        Value::Record(record) => (&record.values.size, &record.values[..], None),
        Value::Closure(closure) => (&closure.captured.size, &closure.captured[..], None),
        Value::Map(map) => (&map.size, &[][..], Some(map.values())),
        _ => return None,
    };
    Some((size, items.iter().chain(map.into_iter().flatten())))
}

/// A container's message size. Recomputes and caches the sizes of the parts that have changed, innermost first.
pub(super) fn size(container: &Value) -> f64 {
    let mut pending = Vec::new();
    let mut current = container;
    loop {
        let Some((size, items)) = contents(current) else { return 0.0 };
        if size.get() == UNMEASURED {
            let waiting = pending.len();
            let mut total = 0.0;
            for item in items {
                match contents(item) {
                    Some((size, _)) if size.get() == UNMEASURED => pending.push(item),
                    Some((size, _)) => total += size.get(),
                    None => total += item.message_size(),
                }
            }
            if pending.len() == waiting {
                size.set(total);
            } else {
                pending.insert(waiting, current);
            }
        }
        match pending.pop() {
            Some(next) => current = next,
            None => return size.get(),
        }
    }
}

impl Value {
    /// The length of a list or range.
    #[inline]
    pub fn sequence_length(&self) -> Option<usize> {
        match self {
            Value::List(list) => Some(list.len()),
            Value::Range(range) => Some(range.end.saturating_sub(range.start) as usize),
            Value::Groups(groups) => Some(groups.partition.len()),
            _ => None,
        }
    }

    /// An item of a list or range.
    pub fn item(&self, index: usize) -> Option<Value> {
        match self {
            _ if index >= self.sequence_length()? => None,
            Value::List(list) => Some(list[index].clone()),
            Value::Range(range) => Some(Value::Int(range.start + index as i64)),
            Value::Groups(groups) => Some(Value::Group(groups.get(index))),
            _ => None,
        }
    }

    /// The items of a list or range. For any other value, an error that names `role`.
    pub fn items(&self, role: &str) -> Outcome<Cow<'_, [Value]>> {
        if let Value::List(list) = self {
            return Ok(Cow::Borrowed(list));
        }
        let length = self.sequence_length().ok_or_else(|| self.is_not(role, "a list"))?;
        check_items(length)?;
        Ok((0..length).filter_map(|index| self.item(index)).collect())
    }

    /// The items of a list that is about to change. A range becomes a list, and a shared list is copied.
    pub fn edit_items(&mut self, role: &str) -> Outcome<&mut Vec<Value>> {
        match self {
            Value::List(list) => Ok(Rc::make_mut(list).edit()),
            _ => {
                *self = self.items(role)?.into_owned().into();
                self.edit_items(role)
            }
        }
    }

    pub fn length(&self) -> Outcome<usize> {
        match self {
            Value::Text(text) => Ok(text.chars().count()),
            Value::Map(map) => Ok(map.len()),
            Value::Record(record) => Ok(record.values.len()),
            Value::Group(group) => Ok(group.members.len() as usize),
            _ => self.sequence_length().ok_or_else(|| self.is_not("`len`", "a list, string, map or group")),
        }
    }
}
