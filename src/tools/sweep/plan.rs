//! Which runs a sweep consists of. Their numbering is part of the stored format.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::values;
use crate::base::diagnostic::{Diagnostic, Outcome, counted};

pub const MAX_RUNS: usize = 1_000_000;
/// The name of the axis of `-n`.
pub const RANKS: &str = "n";

/// A param or an option, with the one or more values that it takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The name of the param, or of the option without its dashes.
    pub name: String,
    pub is_param: bool,
    pub values: Vec<String>,
}

impl Axis {
    pub fn parse(name: &str, is_param: bool, text: &str) -> Outcome<Axis> {
        Ok(Axis { name: name.to_string(), is_param, values: values::expand(text)? })
    }

    pub fn is_option(&self, name: &str) -> bool {
        !self.is_param && self.name == name
    }

    /// The axis's values in base units, if all of them are numbers or quantities.
    pub fn amounts(&self) -> Option<Vec<f64>> {
        self.values.iter().map(|value| Some(values::amount(value)?.1)).collect()
    }
}

/// The points are all combinations of one step of each group, with the last group changing fastest. Run number
/// `point * seeds.len() + i` has the seed `seeds[i]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub axes: Vec<Axis>,
    /// Groups of axes that step together (`--zip`), as indices into `axes`. Each axis is in exactly one group.
    pub groups: Vec<Vec<usize>>,
    pub seeds: Vec<u64>,
}

impl Plan {
    /// Each of `zips` is a comma-separated list of axes that step together.
    pub fn new(mut axes: Vec<Axis>, zips: &[String], seeds: Vec<u64>) -> Outcome<Plan> {
        let labels = labels(&axes, &[]);
        let find = |name: &str| {
            let unknown = || Diagnostic::error(format!("--zip names `{name}`, which this sweep does not set"));
            labels.iter().position(|label| label == name).ok_or_else(|| unknown().suggest(name, &labels))
        };
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for zip in zips {
            let mut group = zip.split(',').map(|name| find(name.trim())).collect::<Outcome<Vec<_>>>()?;
            group.sort_unstable();
            let is_taken = |axis| groups.iter().any(|group| group.contains(axis));
            if group.len() < 2 || group.windows(2).any(|pair| pair[0] == pair[1]) || group.iter().any(is_taken) {
                return Err(Diagnostic::error(format!("--zip {zip} needs two or more names, each zipped once"))
                    .help("name all that step together in one list, such as --zip n,rows"));
            }
            let size = |axis: usize| format!("`{}` has {}", labels[axis], counted(axes[axis].values.len(), "value"));
            if let Some(&odd) = group.iter().find(|&&axis| axes[axis].values.len() != axes[group[0]].values.len()) {
                return Err(Diagnostic::error(format!("{}, but {}", size(group[0]), size(odd)))
                    .help("give equally many to all that --zip steps together"));
            }
            groups.push(group);
        }
        for (index, axis) in axes.iter_mut().enumerate() {
            if !groups.iter().any(|group| group.contains(&index)) {
                axis.values = axis.values.drain(..).collect::<IndexSet<_>>().into_iter().collect();
                groups.push(vec![index]);
            }
        }
        groups.sort();
        let plan = Plan { axes, groups, seeds };
        if !plan.is_sound() {
            return Err(Diagnostic::error(format!("this sweep has more than {MAX_RUNS} runs"))
                .help("take longer steps or fewer seeds, or step options together with --zip"));
        }
        Ok(plan)
    }

    /// Checks the invariants that all other methods rely on: the groups partition the axes, a group's axes are equally
    /// long, and the number of runs is in range.
    pub fn is_sound(&self) -> bool {
        let mut grouped = self.groups.concat();
        grouped.sort_unstable();
        let is_even = |group: &Vec<usize>| {
            !group.is_empty() && group.iter().all(|&axis| self.axes[axis].values.len() == self.steps(group))
        };
        grouped.into_iter().eq(0..self.axes.len())
            && self.groups.iter().all(is_even)
            && (1..=MAX_RUNS).contains(&self.runs())
    }

    fn steps(&self, group: &[usize]) -> usize {
        self.axes[group[0]].values.len()
    }

    pub fn points(&self) -> usize {
        self.groups.iter().map(|group| self.steps(group)).fold(1, usize::saturating_mul)
    }

    pub fn runs(&self) -> usize {
        self.points().saturating_mul(self.seeds.len())
    }

    pub fn point_of(&self, run: usize) -> usize {
        run / self.seeds.len()
    }

    pub fn seed_of(&self, run: usize) -> u64 {
        self.seeds[run % self.seeds.len()]
    }

    /// For each axis, the index of its value at this point.
    pub fn levels(&self, mut point: usize) -> Vec<usize> {
        let mut levels = vec![0; self.axes.len()];
        for group in self.groups.iter().rev() {
            group.iter().for_each(|&axis| levels[axis] = point % self.steps(group));
            point /= self.steps(group);
        }
        levels
    }

    /// The axes with more than one value.
    pub fn varied(&self) -> impl Iterator<Item = usize> {
        (0..self.axes.len()).filter(|&axis| self.axes[axis].values.len() > 1)
    }
}

/// `levels` with the `ignored` axes set to 0: a key shared by points that differ only on those axes.
pub fn apart_from(levels: &[usize], ignored: &[usize]) -> Vec<usize> {
    levels.iter().enumerate().map(|(axis, &level)| if ignored.contains(&axis) { 0 } else { level }).collect()
}

/// The axes' names. A param's name gets the prefix `param_` if it clashes with another axis or is `reserved`.
pub fn labels(axes: &[Axis], reserved: &[&str]) -> Vec<String> {
    let label = |axis: &Axis| {
        let mut label = axis.name.clone();
        while axis.is_param
            && (reserved.contains(&label.as_str()) || axes.iter().any(|other| other.name == label && other != axis))
        {
            label.insert_str(0, "param_");
        }
        label
    };
    axes.iter().map(label).collect()
}
