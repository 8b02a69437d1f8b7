//! The TCP model, which is SimGrid's LV08: slow start, a window, acknowledgements, and smaller shares for long routes.

use super::Timing;
use crate::network::routing::Plan;
use crate::network::topology::{LOOPBACK_BANDWIDTH, LinkSpec, Medium, TcpConstants, Topology, Varied, total_latency};

#[derive(Clone, Copy)]
pub struct Tcp {
    constants: TcpConstants,
    /// Whether the platform has bandwidth profiles, under which SimGrid keeps each transfer's first bottleneck.
    has_bandwidth_profiles: bool,
}

impl Tcp {
    pub fn new(topology: &Topology) -> Tcp {
        let has_bandwidth_profiles = topology.schedules.iter().any(|it| it.varied == Varied::Bandwidth);
        Tcp { constants: topology.tcp, has_bandwidth_profiles }
    }
}

impl Timing for Tcp {
    #[inline]
    fn start_delay(&self, latency: f64) -> f64 {
        self.constants.latency_factor * latency
    }

    #[inline]
    fn arrives_on_departure(&self) -> bool {
        true
    }

    #[inline]
    fn efficiency(&self) -> f64 {
        self.constants.efficiency
    }

    #[inline]
    fn acknowledgements(&self) -> f64 {
        self.constants.acknowledgements
    }

    #[inline]
    fn adjust<'l>(&self, plan: &mut Plan, links: impl Iterator<Item = &'l LinkSpec>) {
        let (TcpConstants { weight_bytes, window_bytes, .. }, latency) = (self.constants, plan.latency);
        let (mut slowness, mut narrowest) = (0.0, f64::INFINITY);
        for link in links {
            slowness += weight_bytes / link.bandwidth;
            narrowest = if link.bandwidth < narrowest { link.bandwidth } else { narrowest };
        }
        // A platform may turn the slowness off, and a route without latency then keeps the weight 1, as in SimGrid.
        if weight_bytes > 0.0 {
            plan.weight = 1.0 / (latency + slowness);
        } else if latency > 0.0 {
            plan.weight = 1.0 / latency;
        }
        // A window that no link could fill is left out. Transfers are planned anew if a bandwidth changes.
        if window_bytes < 2.0 * latency * narrowest {
            plan.cap = plan.cap.min(window_bytes / (2.0 * latency));
        }
    }

    fn adjusts_plans(&self) -> bool {
        true
    }

    #[inline]
    fn keeps_first_bottleneck(&self) -> bool {
        self.has_bandwidth_profiles
    }

    fn rate_alone(&self, links: &[LinkSpec]) -> f64 {
        let TcpConstants { acknowledgements, window_bytes, efficiency, .. } = self.constants;
        let own_load = |link: &LinkSpec| 1.0 + if link.medium == Medium::Shared { acknowledgements } else { 0.0 };
        let narrowest = links.iter().map(|link| link.bandwidth / own_load(link)).reduce(f64::min);
        let window = window_bytes / (2.0 * total_latency(links.iter()));
        narrowest.unwrap_or(LOOPBACK_BANDWIDTH).min(window) * efficiency
    }
}
