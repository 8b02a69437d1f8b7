//! The sites of a table, whose names people spell in more than one way.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::formats::{listed, quoted};

/// A key that is equal for the spellings of one name: those that differ in case, or in ways that a reader does not see.
pub fn key(name: &str) -> String {
    let visible = name.nfkc().filter_map(|letter| match letter {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        '\u{2010}'..='\u{2015}' | '−' => Some('-'),
        '‘' | '’' => Some('\''),
        _ => Some(letter),
    });
    visible.collect::<String>().to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A key that is also equal for names that differ only in accents or punctuation, and so may or may not be one site.
fn loose_key(key: &str) -> String {
    let bare: String = key.nfd().filter(|letter| !is_combining_mark(*letter)).collect();
    bare.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
pub struct Sites {
    /// Each site's first spelling, by its [`key`]. A site's number is its index here.
    names: IndexMap<String, String>,
    /// The site's number for each spelling that has been seen.
    by_spelling: FxHashMap<String, usize>,
    /// The sites that have more than one spelling.
    respelt: IndexSet<usize>,
}

impl Sites {
    /// The site's number. The site is added if it is new.
    pub fn number(&mut self, spelling: &str) -> usize {
        if let Some(&number) = self.by_spelling.get(spelling) {
            return number;
        }
        let entry = self.names.entry(key(spelling));
        let number = entry.index();
        if !entry.or_insert_with(|| spelling.to_string()).nfc().eq(spelling.nfc()) {
            self.respelt.insert(number);
        }
        self.by_spelling.insert(spelling.to_string(), number);
        number
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.names.values()
    }

    /// Notes on the spellings that were taken for one site, and on similar ones that were not.
    pub fn notes(&self) -> Vec<String> {
        let merged = listed(self.respelt.iter().map(|&site| &self.names[site]));
        let mut firsts = FxHashMap::default();
        let alike = self.names.iter().filter_map(|(key, name)| Some((firsts.insert(loose_key(key), name)?, name)));
        let alike = alike
            .take(3)
            .map(|(a, b)| format!("{} and {} as two sites; spell them alike if they are one", quoted(a), quoted(b)));
        merged.map(|names| format!("one site for all spellings of {names}")).into_iter().chain(alike).collect()
    }
}
