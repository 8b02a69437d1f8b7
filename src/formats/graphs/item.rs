//! A node or an edge, with its attributes as text.

use std::ops::RangeInclusive;
use std::rc::Rc;

use indexmap::IndexMap;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::tables::numbers::DecimalMark;
use crate::formats::tables::sheet::is_missing;

/// The attributes that may hold a latitude. The full name comes first.
pub const LATITUDES: [&str; 2] = ["Latitude", "lat"];
/// The attributes that may hold a longitude. The full name comes first.
pub const LONGITUDES: [&str; 4] = ["Longitude", "lon", "lng", "long"];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Direction {
    #[default]
    Both,
    Forward,
    /// Drawn with an arrow at its source alone.
    Backward,
    /// Drawn with no arrow or two, by an editor that calls every graph directed.
    DrawnBoth,
}

impl Direction {
    pub fn of(is_directed: bool, arrows: Option<[bool; 2]>) -> Direction {
        match (is_directed, arrows) {
            (false, _) => Direction::Both,
            (true, None | Some([false, true])) => Direction::Forward,
            (true, Some([true, false])) => Direction::Backward,
            (true, Some(_)) => Direction::DrawnBoth,
        }
    }
}

#[derive(Default)]
pub struct Item {
    /// Names and values. Of two attributes with one name, the first counts.
    pub attributes: Vec<(String, String)>,
    /// The values of the attributes that the item lacks, by name in lower case.
    pub defaults: Option<Rc<IndexMap<String, String>>>,
    /// The byte offset of the item in the file.
    pub offset: usize,
    /// Which way an edge leads. Nodes have the default.
    pub direction: Direction,
    /// Whether it is a box that an editor draws around other nodes.
    pub is_group: bool,
}

pub fn is_true(text: &str) -> bool {
    text == "1" || text.eq_ignore_ascii_case("true")
}

impl Item {
    fn own(&self, name: &str) -> Option<&String> {
        self.attributes.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.own(name).or_else(|| self.defaults.as_ref()?.get(&name.to_ascii_lowercase()));
        found.map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn has_by_default(&self, name: &str) -> bool {
        self.own(name).is_none() && self.get(name).is_some()
    }

    pub fn label(&self) -> &str {
        self.get("label").or(self.get("name")).or(self.get("id")).unwrap_or("")
    }

    pub fn required(&self, name: &str) -> Outcome<&str> {
        self.get(name).ok_or_else(|| Diagnostic::error(format!("this node or edge has no `{name}`")))
    }

    /// The first of the attributes that holds an angle, and its degrees. Only the full name has to hold one, since a
    /// short name may mean something else.
    fn degrees(&self, names: &[&'static str], range: RangeInclusive<f64>) -> Outcome<Option<(&'static str, f64)>> {
        for &name in names {
            let Some(text) = self.get(name).filter(|text| !is_missing(text)) else { continue };
            let mut readings = [DecimalMark::Point, DecimalMark::Comma].into_iter().filter_map(|mark| mark.read(text));
            if let Some(degrees) = readings.find(|degrees| range.contains(degrees)) {
                return Ok(Some((name, degrees)));
            } else if name == names[0] {
                let error = Diagnostic::error(format!("`{text}` is no valid {name}"));
                return Err(error.help("correct it, or leave it out"));
            }
        }
        Ok(None)
    }

    pub fn position(&self) -> Outcome<Option<Position>> {
        let (north, east) = (self.degrees(&LATITUDES, -90.0..=90.0)?, self.degrees(&LONGITUDES, -360.0..=360.0)?);
        Ok(north.zip(east).map(|(north, east)| Position {
            attributes: [north.0, east.0],
            radians: [north.1.to_radians(), east.1.to_radians()],
        }))
    }
}

/// A node's latitude and longitude, with the attributes that they came from.
#[derive(Clone, Copy)]
pub struct Position {
    pub attributes: [&'static str; 2],
    radians: [f64; 2],
}

impl Position {
    /// The distance along the great circle, by the haversine formula.
    pub fn kilometres_to(self, other: Position) -> f64 {
        const EARTH_RADIUS_KM: f64 = 6371.0;
        let (a, b, haversine) = (self.radians, other.radians, |angle: f64| libm::sin(angle / 2.0).powi(2));
        let central = haversine(b[0] - a[0]) + libm::cos(a[0]) * libm::cos(b[0]) * haversine(b[1] - a[1]);
        2.0 * EARTH_RADIUS_KM * libm::asin(central.min(1.0).sqrt())
    }
}
