//! SimGrid's factors and SMPI's overheads, which depend on a message's size, as the pieces of a host's costs.

use super::amounts;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::network::topology::{Affine, Piece};

/// What SMPI adds to each message before the network looks up its factors.
pub const ENVELOPE_BYTES: f64 = 16.0;
/// The largest message that SMPI sends without waiting for its receive. Only such messages pay `os` and `or`.
const LARGEST_DETACHED: f64 = 65535.0;

/// The factors of the SMPI model where no option replaces them, which its authors measured on a cluster of Grid'5000.
pub const SMPI_LATENCY_FACTORS: &str = "0:2.01467;257:1.95341;732:1.9503;1426:1.61075;3484:1.88101;5776:2.18796;\
    9376:2.59299;15424:3.48845;65472:11.6436";
pub const SMPI_BANDWIDTH_FACTORS: &str = "0:0.812084;257:0.338112;732:0.341987;1426:0.608902;3484:0.77493;\
    5776:1.08739;9376:0.58729;15424:0.697866;65472:0.940694";

/// Values by size, in rising order. Each holds for the messages of more bytes than its own size, up to the next.
#[derive(Clone, Default)]
pub struct Table<T>(Vec<(f64, T)>);

impl<T: Copy> Table<T> {
    /// Reads `size:value:...;size:value:...`, whose rows may stand in any order.
    fn parse(text: &str, form: &str, value: impl Fn(&[&str]) -> Option<Outcome<T>>) -> Outcome<Table<T>> {
        let row = |row: &str| {
            let fields: Vec<&str> = row.split(':').map(str::trim).collect();
            let malformed = || Diagnostic::error(format!("`{row}` is not of the form `{form}`"));
            let value = value(&fields[1..]).ok_or_else(|| malformed().help("put `;` between the rows"))?;
            Ok((f64::from(amounts::count(fields[0])?), value?))
        };
        let rows = text.split(';').map(str::trim).filter(|row| !row.is_empty());
        let mut rows = rows.map(row).collect::<Outcome<Vec<_>>>()?;
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        match rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(Diagnostic::error(format!("the size {} has two rows", pair[0].0)).help("remove one")),
            None => Ok(Table(rows)),
        }
    }

    /// The value for the messages just above `size`.
    fn above(&self, size: f64) -> Option<T> {
        self.0.iter().rev().find(|(own, _)| *own <= size).map(|(_, value)| *value)
    }

    fn sizes(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|(size, _)| *size)
    }
}

impl Table<f64> {
    /// Up to the first size, the factor is 1. The sizes in `text` include an `envelope` of so many bytes.
    pub fn of_factors(text: &str, envelope: f64) -> Outcome<Table<f64>> {
        let factor = |fields: &[&str]| (fields.len() == 1).then(|| amounts::number(fields[0]));
        let rows = Table::parse(text, "size:factor", factor)?.0.into_iter();
        let rows = rows.map(|(size, factor)| (size - envelope, factor));
        Ok(Table([(f64::NEG_INFINITY, 1.0)].into_iter().chain(rows).collect()))
    }

    pub fn has_zero(&self) -> bool {
        self.0.iter().any(|(_, factor)| *factor == 0.0)
    }
}

impl Table<Affine> {
    /// The first row also holds below its size. As in SimGrid, a row may have further fields, which mean nothing.
    pub fn of_overheads(text: &str) -> Outcome<Table<Affine>> {
        let overhead = |fields: &[&str]| {
            let [fixed, per_byte, ..] = fields else { return None };
            Some(amounts::time(fixed).and_then(|fixed| Ok(Affine { fixed, per_byte: amounts::time(per_byte)? })))
        };
        let mut table = Table::parse(text, "size:seconds:seconds for each byte", overhead)?;
        table.0.iter_mut().take(1).for_each(|(size, _)| *size = f64::NEG_INFINITY);
        Ok(table)
    }

    /// The same overheads for detached messages, and none for larger ones.
    pub fn while_detached(mut self) -> Table<Affine> {
        self.0.retain(|(size, _)| *size < LARGEST_DETACHED);
        self.0.push((LARGEST_DETACHED, Affine::default()));
        self
    }
}

/// What a host's messages cost by their size. An empty table changes nothing.
#[derive(Clone, Default)]
pub struct Tables {
    pub latency_factor: Table<f64>,
    pub bandwidth_factor: Table<f64>,
    pub sending: Table<Affine>,
    pub receiving: Table<Affine>,
}

impl Tables {
    /// A piece for each size at which any table changes.
    pub fn pieces(&self) -> Vec<Piece> {
        let factors = self.latency_factor.sizes().chain(self.bandwidth_factor.sizes());
        let sizes = factors.chain(self.sending.sizes()).chain(self.receiving.sizes());
        let mut sizes: Vec<f64> = sizes.map(|size| size.max(Piece::FREE.above)).collect();
        sizes.sort_by(f64::total_cmp);
        sizes.dedup();
        let piece = |above| Piece {
            above,
            sending: self.sending.above(above).unwrap_or_default(),
            receiving: self.receiving.above(above).unwrap_or_default(),
            latency_factor: self.latency_factor.above(above),
            bandwidth_factor: self.bandwidth_factor.above(above),
            ..Piece::FREE
        };
        sizes.into_iter().map(piece).collect()
    }
}
