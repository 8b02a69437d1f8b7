//! What a host costs. Rates are in usd a second.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tariff {
    pub rent: f64,
    /// The billing period in seconds: rent is paid for whole ones. 0 bills the exact time.
    pub billing: f64,
    pub purchase: f64,
    pub lifetime: f64,
    pub maintenance: f64,
    pub staff: f64,
    /// The cost of power, which is paid only while the host is in use.
    pub power: f64,
    /// The part of its lifetime in which the host is in use. Above 0.
    pub utilization: f64,
}

impl Tariff {
    pub const FREE: Tariff = Tariff {
        rent: 0.0,
        billing: 0.0,
        purchase: 0.0,
        lifetime: f64::INFINITY,
        maintenance: 0.0,
        staff: 0.0,
        power: 0.0,
        utilization: 1.0,
    };

    /// What a second of owning the host costs, in use or not.
    pub fn upkeep(&self) -> f64 {
        self.purchase / self.lifetime + self.maintenance + self.staff
    }

    /// What a second of use costs in all.
    pub fn rate(&self) -> f64 {
        self.rent + self.power + self.upkeep() / self.utilization
    }

    pub fn billed_seconds(&self, seconds: f64) -> f64 {
        if self.billing == 0.0 {
            return seconds;
        }
        (seconds / crate::base::arenas::end_of_instant(self.billing)).ceil().max(1.0) * self.billing
    }
}
