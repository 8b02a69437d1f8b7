//! The properties that each topology statement takes, and the values they allow.

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::value::Value;
use crate::lang::vocabulary::{Declaration, MEDIA};

#[derive(Clone, Copy)]
enum Allowed {
    /// Finite, and 0 or more.
    Amount(Dimension),
    /// Finite, and above 0.
    Positive(Dimension),
    /// From 0 to 1.
    Fraction,
    /// Above 0, and at most 1.
    Share,
    /// A fraction from 0 to 1, or a load function that gives fractions over time.
    Load,
    /// Money per time, or money per data.
    AnyPrice,
    /// Not checked here, but by the code that reads the property.
    Anything,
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
const BUFFER: Property = property("buffer", Allowed::Amount(Dimension::DATA));
const BACKLOG: Property = property("backlog", Allowed::Amount(Dimension::DATA));
const LARGEST_WINDOW: Property = property("largest_window", Allowed::Positive(Dimension::DATA));
const BURST: Property = property("burst", Allowed::Amount(Dimension::DATA));
const LOAD: Property = property("load", Allowed::Load);
const BANDWIDTH: Property = property("bandwidth", Allowed::Amount(Dimension::BANDWIDTH));
const LATENCY: Property = property("latency", Allowed::Amount(Dimension::TIME));
const MEDIUM: Property = property("medium", Allowed::OneOf(&MEDIA));
const HOSTS: Property = property("hosts", Allowed::Count(1));
const FABRIC: Property =
    property("fabric", Allowed::OneOf(&["switch", "bus", "queue", "torus", "fat_tree", "dragonfly"]));
const SIZE: Property = property("size", Allowed::Amount(Dimension::DATA));
const SHAPE: Property = property("shape", Allowed::Anything);
const STARTUP: Property = property("startup", Allowed::Amount(Dimension::TIME));
const VARIATION: Property = property("variation", Allowed::Fraction);
const RENT: Property = property("price", Allowed::Amount(Dimension::MONEY_PER_TIME));
const TOLL: Property = property("price", Allowed::Amount(Dimension::MONEY_PER_DATA));
const PRICE: Property = property("price", Allowed::AnyPrice);

const HOST: &[Property] = &[SPEED, CORES, RANKS, OVERHEAD, BUFFER, BACKLOG, LARGEST_WINDOW, LOAD, STARTUP, RENT];
/// What a host and its MPI library make messages, copies and reductions cost.
const COSTS: &[Property] = &[
    property("eager_limit", Allowed::Amount(Dimension::DATA)),
    property("message_costs", Allowed::Anything),
    property("message_rate", Allowed::Positive(Dimension::FREQUENCY)),
    property("local_latency", Allowed::Amount(Dimension::TIME)),
    property("local_bandwidth", Allowed::Positive(Dimension::BANDWIDTH)),
    property("memory_bandwidth", Allowed::Positive(Dimension::BANDWIDTH)),
    property("copy_bandwidth", Allowed::Positive(Dimension::BANDWIDTH)),
    property("reduce_bandwidth", Allowed::Positive(Dimension::BANDWIDTH)),
    property("cache", Allowed::Amount(Dimension::DATA)),
    property("cache_speedup", Allowed::Positive(Dimension::NUMBER)),
];
const TARIFF: &[Property] = &[
    property("billing", Allowed::Amount(Dimension::TIME)),
    property("purchase", Allowed::Amount(Dimension::MONEY)),
    property("lifetime", Allowed::Positive(Dimension::TIME)),
    property("maintenance", Allowed::Amount(Dimension::MONEY_PER_TIME)),
    property("power", Allowed::Amount(Dimension::MONEY_PER_TIME)),
    property("staff", Allowed::Amount(Dimension::MONEY_PER_TIME)),
    property("utilization", Allowed::Share),
];
const QUEUE: &[Property] = &[
    property("request_latency", Allowed::Amount(Dimension::TIME)),
    property("largest_message", Allowed::Positive(Dimension::DATA)),
    property("poll_interval", Allowed::Amount(Dimension::TIME)),
    property("request_rate", Allowed::Positive(Dimension::FREQUENCY)),
    property("request_price", Allowed::Amount(Dimension::MONEY)),
];

pub fn needs_queue(name: &str) -> bool {
    QUEUE.iter().any(|property| property.name == name)
}

pub fn is_cost(name: &str) -> bool {
    COSTS.iter().any(|property| property.name == name)
}

/// Whether `set` can change the property only before the run starts.
pub fn is_fixed(name: &str) -> bool {
    [BUFFER, BACKLOG, LARGEST_WINDOW, BURST, STARTUP, PRICE].iter().any(|property| property.name == name)
        || is_cost(name)
}

/// The property of that name, if the statement takes it.
pub fn find(statement: Declaration, name: &str) -> Outcome<Property> {
    let (subject, properties): (&str, &[&[Property]]) = match statement {
        Declaration::Host => ("a host", &[HOST, COSTS, TARIFF]),
        Declaration::Cluster => (
            "a cluster",
            &[&[HOSTS], HOST, &[BANDWIDTH, LATENCY, BURST, MEDIUM, FABRIC, SHAPE, VARIATION], COSTS, TARIFF, QUEUE],
        ),
        Declaration::Router => ("a router", &[]),
        Declaration::Link { .. } => ("a link", &[&[BANDWIDTH, LATENCY, LOAD, BURST, MEDIUM, TOLL]]),
        Declaration::Set => (
            "`set`",
            &[
                &[BANDWIDTH, LATENCY, LOAD, SPEED, OVERHEAD, BUFFER, BACKLOG, LARGEST_WINDOW, BURST, STARTUP, PRICE],
                COSTS,
            ],
        ),
        Declaration::Traffic => ("`traffic`", &[&[SIZE]]),
    };
    let properties = || properties.iter().copied().flatten();
    properties().find(|property| property.name == name).copied().ok_or_else(|| {
        let error = Diagnostic::error(format!("{subject} has no property `{name}`"));
        let names: Vec<&str> = properties().map(|property| property.name).collect();
        let listed = if names.is_empty() {
            "it takes none".to_string()
        } else {
            format!("choose from `{}`", names.join("`, `"))
        };
        error.help(listed).suggest_near(name, names)
    })
}

/// The statement's required properties, each with an example value.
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
            Allowed::Amount(dimension) | Allowed::Positive(dimension) => value.in_dimension(dimension, &role).map(drop),
            Allowed::Anything => Ok(()),
            Allowed::AnyPrice => TOLL.check_kind(value).or_else(|_| RENT.check_kind(value)),
            Allowed::Load if matches!(value, Value::Function(_) | Value::Closure(_)) => Ok(()),
            Allowed::Fraction | Allowed::Share | Allowed::Load => value.as_number(&role).map(drop),
            Allowed::Count(_) => value.as_int(&role).map(drop),
            Allowed::OneOf(_) => value.as_text(&role).map(drop),
        }
    }

    pub fn check(self, value: &Value) -> Outcome<()> {
        let role = format!("`{}`", self.name);
        let outside = |wanted: String| Diagnostic::error(format!("{role} needs {wanted}, not {}", value.excerpt()));
        match self.allowed {
            Allowed::Amount(dimension) => value.as_amount(dimension, &role).map(drop),
            Allowed::Positive(dimension) if value.as_amount(dimension, &role)? == 0.0 => {
                Err(outside("an amount above 0".into()))
            }
            Allowed::AnyPrice => TOLL.check(value).or_else(|_| RENT.check(value)),
            Allowed::Load if matches!(value, Value::Function(_) | Value::Closure(_)) => Ok(()),
            Allowed::Share if value.as_number(&role)? == 0.0 => Err(outside("a fraction above 0".into())),
            Allowed::Fraction | Allowed::Share | Allowed::Load if !(0.0..=1.0).contains(&value.as_number(&role)?) => {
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
