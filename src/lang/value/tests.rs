//! Strings, lists, records and maps against plain vectors, under seeded random changes.

use std::rc::Rc;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{Key, List, Map, Record, Shape, Text, Value};

const CHANGES: usize = 4000;

/// A value that no other `serial` gives, and its message size.
fn item(serial: usize) -> (Value, f64) {
    match serial % 3 {
        0 => (serial.into(), 8.0),
        1 => (serial.to_string().into(), serial.to_string().len() as f64),
        _ => (vec![serial.into(), Value::Bool(true)].into(), 9.0),
    }
}

fn assert_items<'v>(items: impl Iterator<Item = &'v Value>, serials: &[usize]) {
    let expected = serials.iter().map(|&serial| item(serial).0.to_literal());
    assert_eq!(Vec::from_iter(items.map(Value::to_literal)), Vec::from_iter(expected));
}

fn size_of_items(serials: &[usize]) -> f64 {
    serials.iter().map(|&serial| item(serial).1).sum()
}

/// Phases of growing and of shrinking take turns, so that gaps open and close.
fn grows(change: usize, random: &mut Pcg64) -> bool {
    random.random_bool(if (change / 200).is_multiple_of(2) { 0.8 } else { 0.2 })
}

#[test]
fn a_list_changes_as_a_vector_does() {
    let mut random = Pcg64::seed_from_u64(1);
    let (mut value, mut plain) = (Value::from(Vec::new()), Vec::new());
    for serial in 0..CHANGES {
        let list = value.edit_items("a test").unwrap();
        let (mark, length) = (list.mark(&Default::default()), list.len());
        let index = [0, plain.len(), random.random_range(0..=plain.len())][random.random_range(0..3)];
        let is_addition = plain.is_empty() || grows(serial, &mut random);
        let inside = index.min(plain.len().saturating_sub(1));
        match (is_addition, random.random_range(0..12)) {
            (true, 0) => {
                list.prepend(&[item(serial).0, item(serial + CHANGES).0]);
                plain.splice(..0, [serial, serial + CHANGES]);
            }
            (true, 1) => {
                list.append(&[item(serial).0]);
                plain.push(serial);
            }
            (true, 2) if !plain.is_empty() => {
                list.update(inside, |slot| *slot = item(serial).0);
                plain[inside] = serial;
            }
            (true, _) => {
                list.insert(index, item(serial).0);
                plain.insert(index, serial);
            }
            (false, 0) if plain.len() > 3 => {
                list.keep(2..plain.len() - 1);
                plain = plain[2..plain.len() - 1].to_vec();
            }
            (false, 1) => assert_items(list.pop().iter(), plain.pop().as_slice()),
            (false, _) => assert_items([list.remove(inside)].iter(), &[plain.remove(inside)]),
        }
        assert_items(list.iter(), &plain);
        assert_eq!(list.gains_since(mark), (list.len() < length + 2).then_some(is_addition.into()));
        assert!(
            list.clone().gains_since(mark).is_none()
                && list.get(plain.len()).is_none()
                && list.get(usize::MAX).is_none()
        );
        assert_eq!(value.message_size(), size_of_items(&plain));
    }
}

#[test]
fn a_size_that_has_been_rounded_is_measured_anew() {
    let huge = Value::range(0, 1 << 60);
    let mut value = Value::from(vec![huge, Value::Bool(true)]);
    assert_eq!(value.message_size(), 8.0 * (1u64 << 60) as f64);
    value.edit_items("a test").unwrap().remove(0);
    assert_eq!(value.message_size(), 1.0);
}

#[test]
fn a_map_keeps_the_order_of_insertion_through_removals() {
    let mut random = Pcg64::seed_from_u64(2);
    let key = |number: usize| Key::new(&number.into()).unwrap();
    let (mut map, mut keys, mut serials) = (Rc::new(Map::default()), Vec::new(), Vec::new());
    for serial in 0..CHANGES {
        let is_addition = keys.is_empty() || grows(serial, &mut random);
        let is_known = !is_addition && random.random_bool(0.9);
        let number = if is_known { keys[random.random_range(0..keys.len())] } else { random.random_range(0..400) };
        let (position, edited) = (keys.iter().position(|&it| it == number), Rc::make_mut(&mut map));
        if is_addition {
            edited.insert(key(number), item(serial).0);
            match position {
                Some(position) => serials[position] = serial,
                None => {
                    keys.push(number);
                    serials.push(serial);
                }
            }
        } else {
            keys.retain(|&it| it != number);
            assert_items(edited.remove(&key(number)).iter(), position.map(|it| serials.remove(it)).as_slice());
        }
        assert_eq!(Vec::from_iter(map.iter().map(|(key, _)| key.value.as_count("a key").unwrap())), keys);
        assert_items(map.values(), &serials);
        assert_items(keys.iter().filter_map(|&number| map.get(&key(number))), &serials);
        assert_eq!((map.len(), Value::Map(map.clone()).message_size()), (keys.len(), size_of_items(&serials)));
    }
}

#[test]
fn a_record_finds_each_of_its_fields_as_it_grows() {
    let name = |number: usize| Rc::new(Text::from(format!("f{number}")));
    let mut record = Record { shape: Shape::default(), values: List::new(Vec::new()) };
    for count in 0..100 {
        let before = record.clone();
        assert_eq!(record.add_field(name(count)), count);
        assert_eq!(before.position(&name(count)), None);
        (0..=count).for_each(|number| assert_eq!(record.position(&name(number)), Some(number)));
    }
}

#[test]
fn a_text_is_sliced_by_character_as_it_grows() {
    let mut random = Pcg64::seed_from_u64(3);
    let (mut text, mut plain) = (Text::from(String::new()), Vec::new());
    for change in 0..CHANGES / 4 {
        let alphabet = if change < 50 { &['a', 'b'][..] } else { &['a', 'é', '€', '𝄞'] };
        let more: String = (0..change % 4).map(|_| alphabet[random.random_range(0..alphabet.len())]).collect();
        plain.extend(more.chars());
        text.append(&more.into());
        let start = random.random_range(0..=plain.len());
        for range in [start..plain.len(), start..random.random_range(start..=plain.len())] {
            let slice = text.slice(range.clone());
            assert_eq!((slice.characters(), slice.as_str()), (range.len(), &*String::from_iter(&plain[range])));
        }
        assert_eq!(text.characters(), plain.len());
    }
}
