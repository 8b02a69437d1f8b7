//! The file in which a recording keeps the functions and source lines of its calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::user_files;

const LARGEST_SYMBOLS: usize = 1 << 28;

/// A function that a return address lies in. There are several where calls have been inlined.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    /// The file, the line and its text. None without debug information, and in the system's own code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<(String, u32, String)>,
}

/// The frames at each return address, innermost first, by object and address. A recording keeps them, so that it needs
/// neither the program nor its source.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Symbols {
    format: u32,
    objects: BTreeMap<String, BTreeMap<u64, Vec<Frame>>>,
}

impl Symbols {
    pub const FILE: &str = "symbols.json";
    const FORMAT: u32 = 1;

    pub fn of(addresses: &BTreeSet<(String, u64)>, mut resolve: impl FnMut(&str, u64) -> Vec<Frame>) -> Symbols {
        let mut symbols = Symbols { format: Self::FORMAT, ..Symbols::default() };
        for (object, address) in addresses {
            symbols.objects.entry(object.clone()).or_default().insert(*address, resolve(object, *address));
        }
        symbols
    }

    /// Empty for a recording that has none.
    pub(super) fn read(folder: &Path) -> Outcome<Arc<Symbols>> {
        let path = folder.join(Self::FILE);
        if !path.exists() {
            return Ok(Arc::default());
        }
        let refusal = |cause: String| {
            Diagnostic::error(format!("cannot read {}: {cause}", path.display()))
                .help("remove it to replay without the program's source lines, or record again")
        };
        let text = user_files::read(&path, LARGEST_SYMBOLS)?;
        let symbols: serde_json::Value = serde_json::from_str(&text).map_err(|it| refusal(it.to_string()))?;
        match symbols["format"].as_u64().filter(|&format| format > Self::FORMAT.into()) {
            Some(newer) => Err(refusal(format!("it has format {newer}, and this gcs reads format {}", Self::FORMAT))),
            None => serde_json::from_value(symbols).map(Arc::new).map_err(|it| refusal(it.to_string())),
        }
    }

    pub(super) fn at(&self, object: &str, address: u64) -> Vec<Frame> {
        self.objects.get(object).and_then(|frames| frames.get(&address)).cloned().unwrap_or_default()
    }
}
