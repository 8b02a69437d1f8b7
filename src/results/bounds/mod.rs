//! A collective's least time, as reports give it.

#[cfg(feature = "cli")]
mod table;

use std::fmt::{Display, Formatter, Result};

use serde::Serialize;

#[cfg(feature = "cli")]
pub use table::Table;

use crate::base::units::{Dimension, show_rounded};
use crate::network::bounds::Bound;
use crate::network::topology::Topology;

const SHOWN_LINKS: usize = 4;

/// Infinite times, of a collective that cannot end, are `null` in JSON. It displays as what sets the bound.
#[derive(Serialize)]
pub struct Least {
    /// The greater of the latency and the cut's time.
    pub seconds: f64,
    latency: f64,
    cut: Option<Cut>,
    /// Whether the search was cut short, so that a higher bound may exist.
    pub partial: bool,
}

#[derive(Serialize)]
struct Cut {
    seconds: f64,
    bytes: f64,
    bandwidth: f64,
    links: Vec<String>,
}

impl Least {
    pub fn new(Bound { crossing, latency, is_partial }: Bound, topology: &Topology) -> Least {
        let cut = crossing.map(|crossing| Cut {
            seconds: crossing.seconds,
            bytes: crossing.bytes,
            bandwidth: crossing.capacity,
            links: crossing.links.iter().map(|&link| topology.link_name(link)).collect(),
        });
        Least {
            seconds: cut.as_ref().map_or(latency, |cut| cut.seconds.max(latency)),
            latency,
            cut,
            partial: is_partial,
        }
    }
}

impl Display for Least {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match &self.cut {
            _ if self.latency.is_infinite() || self.cut.as_ref().is_some_and(|cut| cut.links.is_empty()) => {
                write!(out, "no route leads to some of the ranks")
            }
            Some(Cut { seconds, bytes, bandwidth, links }) if *seconds >= self.latency => {
                let bytes = show_rounded(Dimension::DATA, *bytes, 4);
                let bandwidth = show_rounded(Dimension::BANDWIDTH, *bandwidth, 4);
                write!(out, "{bytes} at {bandwidth} over {}", links[..links.len().min(SHOWN_LINKS)].join(", "))?;
                if links.len() > SHOWN_LINKS { write!(out, " and {} more", links.len() - SHOWN_LINKS) } else { Ok(()) }
            }
            _ if self.latency > 0.0 => write!(out, "the latency to the farthest host"),
            _ => write!(out, "no latency, and no link that limits it"),
        }
    }
}
