//! The value of a host's `message_costs`: a record for each range of sizes.

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::value::Value;
use crate::network::topology::Piece;

const ROLE: &str = "`message_costs`";
const EXAMPLE: &str = "write it as in `[{ sending: 100ns }, { above: 8KiB, delay: 2us }]`";
const FIELDS: [&str; 9] = [
    "above",
    "sending",
    "sending_per_byte",
    "receiving",
    "receiving_per_byte",
    "delay",
    "delay_per_byte",
    "latency_factor",
    "bandwidth_factor",
];

pub fn read(value: &Value) -> Outcome<Vec<Piece>> {
    let Value::List(_) = value else { return Err(value.is_not(ROLE, "a list of records").help(EXAMPLE)) };
    let pieces: Vec<Piece> = value.items(ROLE)?.iter().map(piece).collect::<Outcome<_>>()?;
    if !pieces.is_sorted_by(|a, b| a.above < b.above) {
        return Err(Diagnostic::error(format!("each piece of {ROLE} needs a greater `above` than the one before it"))
            .help("only the first may go without, and then holds from 0B on"));
    }
    Ok(pieces)
}

fn piece(value: &Value) -> Outcome<Piece> {
    let Value::Record(record) = value else {
        return Err(value.is_not("a piece of `message_costs`", "a record").help(EXAMPLE));
    };
    let mut piece = Piece::FREE;
    for (name, value) in record.fields() {
        let role = format!("`{name}`");
        let time = || value.as_amount(Dimension::TIME, &role);
        match name.as_str() {
            "above" => piece.above = value.as_amount(Dimension::DATA, &role)?,
            "sending" => piece.sending.fixed = time()?,
            "sending_per_byte" => piece.sending.per_byte = time()?,
            "receiving" => piece.receiving.fixed = time()?,
            "receiving_per_byte" => piece.receiving.per_byte = time()?,
            "delay" => piece.delay.fixed = time()?,
            "delay_per_byte" => piece.delay.per_byte = time()?,
            "latency_factor" => piece.latency_factor = Some(value.as_amount(Dimension::NUMBER, &role)?),
            "bandwidth_factor" => piece.bandwidth_factor = Some(value.as_amount(Dimension::NUMBER, &role)?),
            _ => {
                let error = Diagnostic::error(format!("a piece of {ROLE} has no field {role}"));
                return Err(error.help(format!("choose from `{}`", FIELDS.join("`, `"))).suggest_near(name, FIELDS));
            }
        }
    }
    if piece.bandwidth_factor == Some(0.0) {
        return Err(Diagnostic::error("with a `bandwidth_factor` of 0 no bytes would move").help("give one above 0"));
    }
    Ok(piece)
}
