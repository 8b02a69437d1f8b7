//! Dimensions, the units that name them, and how quantities print.

/// Exponents of time, data, work and money. The base units are s, B, flop and usd.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Dimension([i8; 4]);

/// An `f64` holds every whole number up to this one exactly.
pub const LARGEST_EXACT: u64 = 1 << 53;

const BASE_UNITS: [&str; 4] = ["s", "B", "flop", "usd"];

impl Dimension {
    pub const NUMBER: Self = Self([0, 0, 0, 0]);
    pub const TIME: Self = Self([1, 0, 0, 0]);
    pub const DATA: Self = Self([0, 1, 0, 0]);
    pub const WORK: Self = Self([0, 0, 1, 0]);
    pub const MONEY: Self = Self([0, 0, 0, 1]);
    pub const BANDWIDTH: Self = Self([-1, 1, 0, 0]);
    pub const SPEED: Self = Self([-1, 0, 1, 0]);
    pub const FREQUENCY: Self = Self([-1, 0, 0, 0]);
    pub const MONEY_PER_TIME: Self = Self([-1, 0, 0, 1]);
    pub const MONEY_PER_DATA: Self = Self([0, -1, 0, 1]);

    /// The dimension of `self × other^power`, if its exponents are whole and small.
    pub fn times(self, other: Self, power: f64) -> Option<Self> {
        let mut exponents = self.0;
        for (mine, theirs) in exponents.iter_mut().zip(other.0) {
            let exact = f64::from(*mine) + f64::from(theirs) * power;
            *mine = exact as i8;
            if f64::from(*mine) != exact {
                return None;
            }
        }
        Some(Self(exponents))
    }

    /// The four exponents packed into one word.
    pub fn bits(self) -> u32 {
        u32::from_le_bytes(self.0.map(|exponent| exponent as u8))
    }

    fn name_and_example(self) -> Option<(&'static str, &'static str)> {
        Some(match self {
            Self::NUMBER => ("a number", "0.5"),
            Self::TIME => ("a time", "5ms"),
            Self::DATA => ("a data size", "1MB"),
            Self::WORK => ("an amount of work", "2Gflop"),
            Self::MONEY => ("an amount of money", "3usd"),
            Self::BANDWIDTH => ("a bandwidth", "1Gbps"),
            Self::SPEED => ("a speed", "2Gflops"),
            Self::FREQUENCY => ("a rate", "500 / 1s"),
            Self::MONEY_PER_TIME => ("a price per time", "0.12usd/h"),
            Self::MONEY_PER_DATA => ("a price per data", "0.09usd/GB"),
            _ => return None,
        })
    }

    /// The dimension in words, such as "a time".
    pub fn describe(self) -> String {
        self.name_and_example().map_or_else(|| format!("a quantity in {}", self.base_unit()), |(name, _)| name.into())
    }

    /// The dimension in words with an example: "a time such as 5ms".
    pub fn describe_with_example(self) -> String {
        self.name_and_example().map_or_else(|| self.describe(), |(name, example)| format!("{name} such as {example}"))
    }

    /// The unit in base units, such as `B/s` or `s^2`.
    pub fn base_unit(self) -> String {
        let powers = |sign: i32| {
            let signed = self.0.iter().map(move |&exponent| i32::from(exponent) * sign).zip(BASE_UNITS);
            signed.filter(|(exponent, _)| *exponent > 0).map(|(exponent, unit)| match exponent {
                1 => unit.to_string(),
                _ => format!("{unit}^{exponent}"),
            })
        };
        powers(1).collect::<Vec<_>>().join("*") + &powers(-1).map(|unit| format!("/{unit}")).collect::<String>()
    }
}

/// A unit of `times / over` base units. Keeping the two factors apart rounds `25us` once, as `25 / 1e6`.
#[derive(Clone, Copy)]
struct Unit {
    name: &'static str,
    dimension: Dimension,
    times: f64,
    over: f64,
    /// Whether output uses this unit, and not only input.
    printed: bool,
}

const fn unit(name: &'static str, dimension: Dimension, times: f64, over: f64, printed: bool) -> Unit {
    Unit { name, dimension, times, over, printed }
}

/// Printed units of one dimension stand in rising order.
const UNITS: &[Unit] = &[
    unit("ns", Dimension::TIME, 1.0, 1e9, true),
    unit("us", Dimension::TIME, 1.0, 1e6, true),
    unit("µs", Dimension::TIME, 1.0, 1e6, false),
    unit("μs", Dimension::TIME, 1.0, 1e6, false),
    unit("ms", Dimension::TIME, 1.0, 1e3, true),
    unit("s", Dimension::TIME, 1.0, 1.0, true),
    unit("min", Dimension::TIME, 60.0, 1.0, false),
    unit("h", Dimension::TIME, 3600.0, 1.0, false),
    unit("bit", Dimension::DATA, 1.0, 8.0, false),
    unit("B", Dimension::DATA, 1.0, 1.0, true),
    unit("kB", Dimension::DATA, 1e3, 1.0, true),
    unit("KB", Dimension::DATA, 1e3, 1.0, false),
    unit("MB", Dimension::DATA, 1e6, 1.0, true),
    unit("GB", Dimension::DATA, 1e9, 1.0, true),
    unit("TB", Dimension::DATA, 1e12, 1.0, true),
    unit("PB", Dimension::DATA, 1e15, 1.0, false),
    unit("KiB", Dimension::DATA, (1u64 << 10) as f64, 1.0, false),
    unit("MiB", Dimension::DATA, (1u64 << 20) as f64, 1.0, false),
    unit("GiB", Dimension::DATA, (1u64 << 30) as f64, 1.0, false),
    unit("TiB", Dimension::DATA, (1u64 << 40) as f64, 1.0, false),
    unit("PiB", Dimension::DATA, (1u64 << 50) as f64, 1.0, false),
    unit("bps", Dimension::BANDWIDTH, 1.0, 8.0, true),
    unit("kbps", Dimension::BANDWIDTH, 1e3, 8.0, true),
    unit("Mbps", Dimension::BANDWIDTH, 1e6, 8.0, true),
    unit("Gbps", Dimension::BANDWIDTH, 1e9, 8.0, true),
    unit("Tbps", Dimension::BANDWIDTH, 1e12, 8.0, true),
    unit("Pbps", Dimension::BANDWIDTH, 1e15, 8.0, false),
    unit("flop", Dimension::WORK, 1.0, 1.0, true),
    unit("kflop", Dimension::WORK, 1e3, 1.0, true),
    unit("Mflop", Dimension::WORK, 1e6, 1.0, true),
    unit("Gflop", Dimension::WORK, 1e9, 1.0, true),
    unit("Tflop", Dimension::WORK, 1e12, 1.0, true),
    unit("Pflop", Dimension::WORK, 1e15, 1.0, false),
    unit("flops", Dimension::SPEED, 1.0, 1.0, true),
    unit("kflops", Dimension::SPEED, 1e3, 1.0, true),
    unit("Mflops", Dimension::SPEED, 1e6, 1.0, true),
    unit("Gflops", Dimension::SPEED, 1e9, 1.0, true),
    unit("Tflops", Dimension::SPEED, 1e12, 1.0, true),
    unit("Pflops", Dimension::SPEED, 1e15, 1.0, false),
    unit("usd", Dimension::MONEY, 1.0, 1.0, true),
    unit("usd/h", Dimension::MONEY_PER_TIME, 1.0, 3600.0, true),
    unit("usd/GB", Dimension::MONEY_PER_DATA, 1.0, 1e9, true),
];

/// The units that may follow a `/` inside a unit.
pub const DIVISORS: [&str; 3] = ["s", "h", "GB"];

pub fn unit_names() -> impl Iterator<Item = &'static str> {
    UNITS.iter().map(|unit| unit.name)
}

/// If `name` is a unit with a prefix that gcs lacks, such as `Eflop`: the units of its dimension. The nearest spelling
/// would be off by a factor of 1,000 or more.
pub fn siblings_of_unknown(name: &str) -> Option<Vec<&'static str>> {
    let stem = name.strip_prefix(['E', 'Z', 'Y', 'p', 'f', 'n', 'u', 'µ', 'c', 'd'])?;
    let stem = UNITS.iter().find(|unit| unit.name == stem || (stem, unit.name) == ("iB", "B"))?;
    let is_miscased =
        UNITS.iter().any(|unit| unit.dimension != Dimension::TIME && unit.name.eq_ignore_ascii_case(name));
    (!is_miscased).then(|| UNITS.iter().filter(|unit| unit.dimension == stem.dimension).map(|unit| unit.name).collect())
}

/// `amount` of a unit such as `ms` or `MB/s`, in base units.
pub fn in_base_units(amount: f64, unit: &str) -> Option<(Dimension, f64)> {
    let find = |name: &str| UNITS.iter().find(|unit| unit.name == name);
    let (above, below) = unit.split_once('/').map_or((unit, None), |(above, below)| (above, Some(below)));
    let above = find(above)?;
    let Some(below) = below else { return Some((above.dimension, amount * above.times / above.over)) };
    let below = find(below)?;
    Some((above.dimension.times(below.dimension, -1.0)?, amount * above.times / (above.over * below.times)))
}

/// An amount in the largest unit that leaves it at least 1, to `digits` significant digits, and the name of that unit.
pub fn in_printed_unit(dimension: Dimension, amount: f64, digits: usize) -> (f64, String) {
    let round = |number: f64| format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    let scaled = |unit: &Unit| round(amount * unit.over / unit.times);
    let mut units = UNITS.iter().filter(|unit| unit.printed && unit.dimension == dimension);
    let fitting = units.clone().rfind(|unit| if amount == 0.0 { unit.times == 1.0 } else { scaled(unit).abs() >= 1.0 });
    match fitting.or_else(|| units.next()) {
        Some(unit) => (scaled(unit), unit.name.to_string()),
        None => (round(amount), dimension.base_unit()),
    }
}

/// A quantity in its printed unit, to `digits` significant digits.
pub fn show_rounded(dimension: Dimension, amount: f64, digits: usize) -> String {
    let (number, name) = in_printed_unit(dimension, amount, digits);
    if !number.is_finite() {
        return format!("{number} {}", dimension.base_unit());
    }
    let number = format!("{:?}", number + 0.0);
    format!("{}{name}", number.strip_suffix(".0").unwrap_or(&number))
}

/// A quantity as scripts print it.
pub fn show(dimension: Dimension, amount: f64) -> String {
    show_rounded(dimension, amount, 9)
}

pub fn show_time(seconds: f64) -> String {
    show(Dimension::TIME, seconds)
}
