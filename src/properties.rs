//! The properties that each topology statement takes, and the values they allow.

use crate::diagnostic::{Diagnostic, Outcome};
use crate::syntax::ast::Declaration;
use crate::topology::Medium;
use crate::units::Dimension;
use crate::value::Value;

#[derive(Clone, Copy)]
enum Allowed {
    /// Finite, and 0 or more.
    Amount(Dimension),
    /// From 0 to 1.
    Fraction,
    /// An int of at least this.
    Count(i64),
    OneOf(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub struct Property {
    name: &'static str,
    allowed: Allowed,
}

const fn property(name: &'static str, allowed: Allowed) -> Property {
    Property { name, allowed }
}

const SPEED: Property = property("speed", Allowed::Amount(Dimension::SPEED));
const CORES: Property = property("cores", Allowed::Count(1));
const RANKS: Property = property("ranks", Allowed::Count(0));
const OVERHEAD: Property = property("overhead", Allowed::Amount(Dimension::TIME));
const LOAD: Property = property("load", Allowed::Fraction);
const BANDWIDTH: Property = property("bandwidth", Allowed::Amount(Dimension::BANDWIDTH));
const LATENCY: Property = property("latency", Allowed::Amount(Dimension::TIME));
const MEDIUM: Property = property("medium", Allowed::OneOf(&Medium::NAMES));
const HOSTS: Property = property("hosts", Allowed::Count(1));
const FABRIC: Property = property("fabric", Allowed::OneOf(&["switch", "bus"]));
const SIZE: Property = property("size", Allowed::Amount(Dimension::DATA));

/// The property of that name, if the statement takes it.
pub fn find(statement: Declaration, name: &str) -> Outcome<Property> {
    let (subject, properties): (&str, &[Property]) = match statement {
        Declaration::Host => ("a host", &[SPEED, CORES, RANKS, OVERHEAD, LOAD]),
        Declaration::Cluster => {
            ("a cluster", &[HOSTS, SPEED, CORES, RANKS, OVERHEAD, LOAD, BANDWIDTH, LATENCY, MEDIUM, FABRIC])
        }
        Declaration::Router => ("a router", &[]),
        Declaration::Link { .. } => ("a link", &[BANDWIDTH, LATENCY, LOAD, MEDIUM]),
        Declaration::Set => ("`set`", &[BANDWIDTH, LATENCY, LOAD, SPEED, OVERHEAD]),
        Declaration::Traffic => ("`traffic`", &[SIZE]),
    };
    properties.iter().find(|property| property.name == name).copied().ok_or_else(|| {
        let error = Diagnostic::error(format!("{subject} has no property `{name}`"));
        error.suggest(name, properties.iter().map(|property| property.name)).or_help("it takes none")
    })
}

/// The properties without which the statement means nothing.
pub fn required(statement: Declaration) -> &'static [(&'static str, &'static str)] {
    match statement {
        Declaration::Cluster => &[("hosts", "4")],
        Declaration::Traffic => &[("size", "50MB")],
        _ => &[],
    }
}

impl Property {
    pub fn check_kind(self, value: &Value) -> Outcome<()> {
        let role = format!("`{}`", self.name);
        match self.allowed {
            Allowed::Amount(dimension) => value.in_dimension(dimension, &role).map(drop),
            Allowed::Fraction => value.as_number(&role).map(drop),
            Allowed::Count(_) => value.as_int(&role).map(drop),
            Allowed::OneOf(_) => value.as_text(&role).map(drop),
        }
    }

    pub fn check(self, value: &Value) -> Outcome<()> {
        let role = format!("`{}`", self.name);
        let outside = |wanted: String| Diagnostic::error(format!("{role} needs {wanted}, not {}", value.excerpt()));
        match self.allowed {
            Allowed::Amount(dimension) => value.as_amount(dimension, &role).map(drop),
            Allowed::Fraction if !(0.0..=1.0).contains(&value.as_number(&role)?) => {
                Err(outside("a fraction from 0 to 1".into()).help("write 80% as 0.8"))
            }
            Allowed::Count(least) if !(least..=i64::from(u32::MAX)).contains(&value.as_int(&role)?) => {
                Err(outside(format!("an int from {least} to {}", u32::MAX)))
            }
            Allowed::OneOf(words) if !words.contains(&value.as_text(&role)?) => {
                Err(Diagnostic::error(format!("unknown {} {}", self.name, value.excerpt()))
                    .suggest(value.as_text(&role)?, words))
            }
            _ => Ok(()),
        }
    }
}
