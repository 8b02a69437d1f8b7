//! The properties that each topology statement takes, and the values they allow.

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::value::Value;
use crate::lang::vocabulary::{Declaration, MEDIA, MULTIPATHS};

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
    Bool,
    /// A bool, or a function that gives bools over time.
    Up,
    TimeOrNone,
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
    pub name: &'static str,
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

const UP: Property = property("up", Allowed::Up);
const LOSS: Property = property("loss", Allowed::Fraction);
const TRANSIT: Property = property("transit", Allowed::Bool);
const IN_ORDER: Property = property("in_order", Allowed::Bool);

const HOST: &[Property] =
    &[SPEED, CORES, RANKS, OVERHEAD, BUFFER, IN_ORDER, BACKLOG, LARGEST_WINDOW, LOAD, STARTUP, RENT, TRANSIT, UP];
/// What `set` can change on a host or link only before the run starts, besides the [`COSTS`].
const FIXED: &[Property] = &[BUFFER, IN_ORDER, BACKLOG, LARGEST_WINDOW, BURST, STARTUP, RANKS, TRANSIT];
/// What `set network` takes.
const ROUTING: &[Property] = &[
    property("route_by", Allowed::OneOf(&["latency", "hops"])),
    property("multipath", Allowed::OneOf(&MULTIPATHS)),
    property("failover", Allowed::TimeOrNone),
];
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

pub fn is_of_routing(name: &str) -> bool {
    ROUTING.iter().any(|property| property.name == name)
}

/// Whether `set` can change the property only before the run starts.
pub fn is_fixed(name: &str) -> bool {
    FIXED.iter().any(|property| property.name == name) || is_cost(name) || is_of_routing(name)
}

/// What the statement is called in messages, and the properties that it takes.
pub fn of(statement: Declaration) -> (&'static str, impl Iterator<Item = Property> + Clone) {
    let (subject, properties): (&str, &[&[Property]]) = match statement {
        Declaration::Host => ("a host", &[HOST, COSTS, TARIFF]),
        Declaration::Cluster => (
            "a cluster",
            &[
                &[HOSTS],
                HOST,
                &[BANDWIDTH, LATENCY, BURST, MEDIUM, LOSS, FABRIC, SHAPE, VARIATION],
                COSTS,
                TARIFF,
                QUEUE,
            ],
        ),
        Declaration::Router => ("a router", &[&[UP]]),
        Declaration::Link { .. } => ("a link", &[&[BANDWIDTH, LATENCY, LOAD, BURST, MEDIUM, TOLL, LOSS, UP]]),
        Declaration::Set => {
            ("`set`", &[&[BANDWIDTH, LATENCY, LOAD, SPEED, OVERHEAD, PRICE, UP, LOSS], FIXED, COSTS, ROUTING])
        }
        Declaration::Traffic => ("`traffic`", &[&[SIZE]]),
    };
    (subject, properties.iter().copied().flatten().copied())
}

/// The property of that name, if the statement takes it.
pub fn find(statement: Declaration, name: &str) -> Outcome<Property> {
    let (subject, properties) = of(statement);
    properties.clone().find(|property| property.name == name).ok_or_else(|| {
        let error = Diagnostic::error(format!("{subject} has no property `{name}`"));
        let names: Vec<&str> = properties.map(|property| property.name).collect();
        error.help(format!("choose from `{}`", names.join("`, `"))).suggest_near(name, names)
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
    /// The strings that it takes, if it takes only a few.
    pub fn choices(self) -> &'static [&'static str] {
        if let Allowed::OneOf(words) = self.allowed { words } else { &[] }
    }

    /// The values that it takes, in words.
    pub fn describe(self) -> String {
        match self.allowed {
            Allowed::Amount(dimension) | Allowed::Positive(dimension) => dimension.describe_with_example(),
            Allowed::Fraction | Allowed::Share => "a fraction, up to 1".into(),
            Allowed::Load => "a fraction, or a function".into(),
            Allowed::Bool => "true or false".into(),
            Allowed::Up => "true or false, or a function".into(),
            Allowed::TimeOrNone => "a time, or none".into(),
            Allowed::AnyPrice => "a price per time, or per data".into(),
            Allowed::Anything => "a list or record".into(),
            Allowed::Count(least) => format!("an int of {least} or more"),
            Allowed::OneOf(words) => format!("one of \"{}\"", words.join("\", \"")),
        }
    }

    pub fn check_kind(self, value: &Value) -> Outcome<()> {
        let role = format!("`{}`", self.name);
        match self.allowed {
            Allowed::Amount(dimension) | Allowed::Positive(dimension) => value.in_dimension(dimension, &role).map(drop),
            Allowed::Anything => Ok(()),
            Allowed::AnyPrice => TOLL.check_kind(value).or_else(|_| RENT.check_kind(value)),
            Allowed::Load if matches!(value, Value::Function(_) | Value::Closure(_)) => Ok(()),
            Allowed::Fraction | Allowed::Share | Allowed::Load => value.as_number(&role).map(drop),
            Allowed::Up if matches!(value, Value::Function(_) | Value::Closure(_)) => Ok(()),
            Allowed::Bool | Allowed::Up => value.as_bool(&role).map(drop),
            Allowed::TimeOrNone if matches!(value, Value::None) => Ok(()),
            Allowed::TimeOrNone => value.in_dimension(Dimension::TIME, &role).map(drop),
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
            Allowed::Bool | Allowed::Up => self.check_kind(value),
            Allowed::TimeOrNone if !matches!(value, Value::None) => value.as_amount(Dimension::TIME, &role).map(drop),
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
