//! Which algorithm to force at each size.

use super::Point;

/// An algorithm replaces the default only if it is faster by this factor.
pub const LEAST_GAIN: f64 = 1.05;
/// An algorithm within this factor of another's time counts as equally fast.
const TIE: f64 = 1.02;

/// How many times as long the first time is. Two times of 0 are equal.
pub fn ratio(time: f64, other: f64) -> f64 {
    if time == other { 1.0 } else { time / other }
}

/// Whether the algorithm clearly beats the default, and ties with the fastest.
fn wins(algorithm: usize, point: &Point) -> bool {
    point.times[algorithm].is_some_and(|time| {
        ratio(point.default_time, time) >= LEAST_GAIN && point.times.iter().flatten().all(|other| time <= other * TIE)
    })
}

/// The product of the algorithm's gains at these points, as a logarithm.
fn total_gain(algorithm: usize, points: &[Point]) -> f64 {
    points.iter().filter_map(|point| Some(libm::log(ratio(point.default_time, point.times[algorithm]?)))).sum()
}

/// The algorithm that gains the most over all points. Of equals, the first.
fn best(algorithms: impl Iterator<Item = usize>, points: &[Point]) -> Option<usize> {
    algorithms.min_by(|&a, &b| total_gain(b, points).total_cmp(&total_gain(a, points)))
}

/// Gives a rule to each point that has a winner. Of several, the one that goes on winning longest makes fewest rules.
pub fn choose_by_size(mut points: &mut [Point]) {
    while let Some(first) = points.first() {
        let algorithms = 0..first.times.len();
        let reach = |algorithm: usize| points.iter().take_while(|point| wins(algorithm, point)).count();
        let longest = algorithms.clone().map(reach).max().unwrap_or(0);
        let rule = best(algorithms.filter(|&algorithm| longest > 0 && reach(algorithm) == longest), &points[..longest]);
        let (ruled, rest) = points.split_at_mut(longest.max(1));
        ruled.iter_mut().for_each(|point| point.rule = rule);
        points = rest;
    }
}

/// Gives all points the same rule, if an algorithm clearly beats the default at one, and loses to it at none.
pub fn choose_one(points: &mut [Point]) {
    let is_worthwhile = |&algorithm: &usize| {
        let gains = || points.iter().filter_map(|point| Some(ratio(point.default_time, point.times[algorithm]?)));
        gains().any(|gain| gain >= LEAST_GAIN) && gains().all(|gain| gain * TIE >= 1.0)
    };
    let rule = best((0..points.first().map_or(0, |point| point.times.len())).filter(is_worthwhile), points);
    points.iter_mut().for_each(|point| point.rule = rule);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rules for two algorithms with these times, where the default takes 100.
    fn rules(choose: fn(&mut [Point]), times: &[[f64; 2]]) -> Vec<Option<usize>> {
        let point = |times: &[f64; 2]| {
            let times = times.map(Some).to_vec();
            Point { size: 1, default: String::new(), default_time: 100.0, times, rule: None }
        };
        let mut points: Vec<Point> = times.iter().map(point).collect();
        choose(&mut points);
        points.iter().map(|point| point.rule).collect()
    }

    #[test]
    fn a_small_gain_keeps_the_default() {
        assert_eq!(rules(choose_by_size, &[[96.0, 100.0], [95.0, 100.0], [100.0, 50.0]]), [None, Some(0), Some(1)]);
    }

    #[test]
    fn a_near_tie_makes_no_further_rule() {
        assert_eq!(rules(choose_by_size, &[[50.0, 50.5], [60.0, 50.0], [50.0, 51.5]]), [Some(1), Some(1), Some(0)]);
    }

    #[test]
    fn one_rule_for_all_sizes_loses_at_none() {
        assert_eq!(rules(choose_one, &[[10.0, 90.0], [110.0, 101.0]]), [Some(1); 2]);
        assert_eq!(rules(choose_one, &[[10.0, 99.0], [110.0, 100.0]]), [None; 2]);
    }
}
