//! Finds the figures under which simulations best repeat a table: Gauss-Newton steps within a trust region.
//!
//! Everything is in logarithms, so a miss is a ratio and no figure turns negative. The loss is the Huber loss of the
//! rows' misses, plus the squared distances from the priors, which settle what the table leaves open. The eager limit
//! has no slope, so each candidate is judged by the loss that one step from it promises.

use rayon::prelude::*;

use super::terms::{COUNT, EAGER_LIMITS, Figures, LONGEST_FOLLOWED, Term};
use crate::Error;
use crate::tools::calibrate::measurement::Measurement;
use crate::tools::calibrate::median;

const ROUNDS: usize = 9;
/// The rounds that try the other eager limits, and those that measure even the slopes that were flat.
const ROUNDS_OF_LIMITS: [usize; 2] = [2, 5];
const ROUNDS_OF_ALL_SLOPES: [usize; 2] = [0, 4];
/// The change of a logarithm by which a slope is measured. It is wide enough to span the kinks of a maximum.
const PROBE: f64 = 0.1;
const FLAT: f64 = 0.005;
const WIDEST_STEP: f64 = 1.2;
const NARROWEST_STEP: f64 = 0.05;
/// A miss counts squared up to here, and linearly beyond, so that a few odd rows cannot pull the fit far.
const HUBER_WIDTH: f64 = 0.05;
/// The *noise* is the miss of one row that weighs as much as a term does that is one spread from its prior. It is this
/// multiple of the median miss, within these bounds, so that the priors give way to a table that fits closely.
const NOISE_FACTOR: f64 = 3.0;
const NOISE_BOUNDS: [f64; 2] = [0.02, 0.15];
/// What the loss has to gain for each doubling or halving of the eager limit that is assumed.
const LIMIT_PENALTY: f64 = 0.25;
const SWEEPS: usize = 300;

/// The seconds that a row takes under some figures.
pub type Simulate<'s> = &'s (dyn Fn(&Measurement, &Figures) -> Result<f64, Error> + Sync);

/// A row's miss, and how that changes with each term.
#[derive(Clone, Copy)]
pub struct Tangent {
    /// The logarithm of the predicted time over the measured one.
    pub miss: f64,
    pub slopes: [f64; COUNT],
}

pub struct Search<'s> {
    pub rows: &'s [&'s Measurement],
    pub simulate: Simulate<'s>,
    /// The terms that may move.
    pub free: Vec<Term>,
    pub tries_limits: bool,
}

fn huber(miss: f64) -> f64 {
    let size = miss.abs();
    if size < HUBER_WIDTH { size * size / (2.0 * HUBER_WIDTH) } else { size - HUBER_WIDTH / 2.0 }
}

/// The term's distance from its prior, in spreads, and the slopes of that.
fn prior_tangent(term: Term, figures: &Figures) -> Tangent {
    let (prior, mut slopes) = (term.prior(), [0.0; COUNT]);
    let latency = figures.amount(Term::Latency);
    if prior.follows_latency && latency < LONGEST_FOLLOWED {
        slopes[Term::Latency as usize] = -1.0 / prior.spread;
    }
    slopes[term as usize] = 1.0 / prior.spread;
    let median = prior.median * if prior.follows_latency { latency.min(LONGEST_FOLLOWED) } else { 1.0 };
    Tangent { miss: (figures.logarithms[term as usize] - libm::log(median)) / prior.spread, slopes }
}

fn loss(misses: impl Iterator<Item = f64>, figures: &Figures, noise: f64) -> f64 {
    let of_priors: f64 = Term::ALL.iter().map(|&term| prior_tangent(term, figures).miss.powi(2) / 2.0).sum();
    let of_limit = LIMIT_PENALTY * libm::log2(figures.eager_limit / EAGER_LIMITS[0]).abs();
    misses.map(huber).sum::<f64>() / (2.0 * noise) + of_priors + of_limit
}

impl Search<'_> {
    /// The best figures near `start`, and each row's tangent there.
    pub fn run(&self, start: Figures) -> Result<(Figures, Vec<Tangent>), Error> {
        let (mut figures, mut radius) = (start, WIDEST_STEP);
        let mut tangents: Vec<Tangent> =
            self.misses(&figures)?.into_iter().map(|miss| Tangent { miss, slopes: [0.0; COUNT] }).collect();
        for round in 0..ROUNDS {
            let takes_all = ROUNDS_OF_ALL_SLOPES.contains(&round);
            self.measure_slopes(&figures, &mut tangents, |_, slope| takes_all || slope.abs() > FLAT)?;
            let noise = self.noise(&figures, &tangents);
            if self.tries_limits && ROUNDS_OF_LIMITS.contains(&round) {
                (figures, tangents) = self.best_limit(figures, tangents, noise)?;
                radius = radius.max(WIDEST_STEP / 2.0);
            }
            let before = loss(tangents.iter().map(|it| it.miss), &figures, noise);
            while radius >= NARROWEST_STEP {
                let (next, _) = self.step(&figures, &tangents, radius, noise);
                let misses = self.misses(&next)?;
                if loss(misses.iter().copied(), &next, noise) < before {
                    figures = next;
                    tangents.iter_mut().zip(misses).for_each(|(tangent, miss)| tangent.miss = miss);
                    break;
                }
                radius /= 2.0;
            }
            if radius < NARROWEST_STEP && round >= ROUNDS_OF_LIMITS[1] {
                break;
            }
            radius = radius.max(2.0 * NARROWEST_STEP);
        }
        Ok((figures, tangents))
    }

    /// Judged by the misses that a step would leave if the priors hardly counted, so that they are not taken for noise.
    fn noise(&self, figures: &Figures, tangents: &[Tangent]) -> f64 {
        let (next, _) = self.step(figures, tangents, WIDEST_STEP, NOISE_BOUNDS[0]);
        let change = |term: usize| next.logarithms[term] - figures.logarithms[term];
        let left = |row: &Tangent| row.miss + (0..COUNT).map(|term| row.slopes[term] * change(term)).sum::<f64>();
        (NOISE_FACTOR * median(tangents.iter().map(|row| left(row).abs()))).clamp(NOISE_BOUNDS[0], NOISE_BOUNDS[1])
    }

    fn miss(&self, row: &Measurement, figures: &Figures) -> Result<f64, Error> {
        Ok(libm::log((self.simulate)(row, figures)?.max(1e-15) / row.seconds))
    }

    fn misses(&self, figures: &Figures) -> Result<Vec<f64>, Error> {
        let misses: Vec<_> = self.rows.par_iter().with_max_len(1).map(|row| self.miss(row, figures)).collect();
        misses.into_iter().collect()
    }

    /// Measures the slopes for which `is_wanted(row's index, old slope)`.
    fn measure_slopes(
        &self,
        figures: &Figures,
        tangents: &mut [Tangent],
        is_wanted: impl Fn(usize, f64) -> bool,
    ) -> Result<(), Error> {
        let pairs = (0..self.rows.len()).flat_map(|row| self.free.iter().map(move |&term| (row, term)));
        let wanted = |&(row, term): &(usize, Term)| {
            term.may_affect(&self.rows[row].series) && is_wanted(row, tangents[row].slopes[term as usize])
        };
        let pairs: Vec<(usize, Term)> = pairs.filter(wanted).collect();
        let probe = |&(row, term): &(usize, Term)| {
            let mut moved = *figures;
            moved.logarithms[term as usize] += PROBE;
            self.miss(self.rows[row], &moved)
        };
        let misses: Vec<_> = pairs.par_iter().with_max_len(1).map(probe).collect();
        for (&(row, term), miss) in pairs.iter().zip(misses) {
            tangents[row].slopes[term as usize] = (miss? - tangents[row].miss) / PROBE;
        }
        Ok(())
    }

    fn best_limit(
        &self,
        figures: Figures,
        tangents: Vec<Tangent>,
        noise: f64,
    ) -> Result<(Figures, Vec<Tangent>), Error> {
        let mut best = (self.step(&figures, &tangents, WIDEST_STEP, noise).1, figures, tangents.clone());
        for eager_limit in EAGER_LIMITS.into_iter().filter(|&limit| limit != figures.eager_limit) {
            let (other, mut own) = (Figures { eager_limit, ..figures }, tangents.clone());
            own.iter_mut().zip(self.misses(&other)?).for_each(|(tangent, miss)| tangent.miss = miss);
            let has_changed: Vec<bool> =
                own.iter().zip(&tangents).map(|(a, b)| (a.miss - b.miss).abs() > FLAT).collect();
            self.measure_slopes(&other, &mut own, |row, _| has_changed[row])?;
            let (_, promised) = self.step(&other, &own, WIDEST_STEP, noise);
            if promised < best.0 {
                best = (promised, other, own);
            }
        }
        Ok((best.1, best.2))
    }

    /// The figures within `radius` that are best if the tangents hold, and their loss. It descends one term at a time
    /// on iteratively reweighted squares.
    fn step(&self, figures: &Figures, tangents: &[Tangent], radius: f64, noise: f64) -> (Figures, f64) {
        let mut rows = tangents.to_vec();
        let (mut priors, mut next) = (Term::ALL.map(|term| prior_tangent(term, figures)), *figures);
        for term in (0..SWEEPS).flat_map(|_| &self.free).map(|&term| term as usize) {
            let weighted = rows.iter().map(|row| (1.0 / (2.0 * noise * row.miss.abs().max(HUBER_WIDTH)), row));
            let (mut gradient, mut curvature) = (0.0, 0.0);
            for (weight, Tangent { miss, slopes }) in weighted.chain(priors.iter().map(|prior| (1.0, prior))) {
                gradient += weight * slopes[term] * miss;
                curvature += weight * slopes[term] * slopes[term];
            }
            let (origin, old) = (figures.logarithms[term], next.logarithms[term]);
            next.logarithms[term] = (old - gradient / curvature).clamp(origin - radius, origin + radius);
            let change = next.logarithms[term] - old;
            rows.iter_mut().chain(&mut priors).for_each(|tangent| tangent.miss += tangent.slopes[term] * change);
        }
        (next, loss(rows.iter().map(|row| row.miss), &next, noise))
    }
}
