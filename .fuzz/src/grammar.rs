//! Makes mostly valid programs from `grammar.txt`.
//!
//! A line that ends in `# rule` came from that rule, and can be made anew without harm to the others.

use std::collections::HashMap;
use std::sync::LazyLock;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg32;

/// From here on each rule takes its first choice, which must not lead back to it.
const DEEPEST: usize = 7;

static RULES: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut rules: HashMap<_, Vec<_>> = HashMap::new();
    for (name, choices) in include_str!("grammar.txt").lines().filter_map(|line| line.split_once(" := ")) {
        rules.entry(name).or_default().extend(choices.split(" ¦ "));
    }
    rules
});

/// Replaces, adds or removes a line of `text`, or starts again from the rule `start`.
pub fn vary(text: &str, start: &str, random: &mut Pcg32) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_string).collect();
    let rule_of = |line: &str| Some(*RULES.get_key_value(line.rsplit_once(" # ")?.1)?.0);
    let made: Vec<_> = lines.iter().enumerate().filter_map(|(at, line)| Some((at, rule_of(line)?))).collect();
    let Some(&(at, rule)) = made.choose(random).filter(|_| random.random_ratio(2, 3)) else {
        return expand(start, 0, random);
    };
    let line = format!("{} # {rule}", expand(rule, 1, random));
    match random.random_range(0..4) {
        0 if rule != "network" => drop(lines.remove(at)),
        1 if rule != "network" => lines.insert(at, line),
        _ => lines[at] = line,
    }
    lines.join("\n")
}

fn expand(rule: &str, depth: usize, random: &mut Pcg32) -> String {
    let choices = &RULES[rule];
    let choice = loop {
        let is_deep = random.random_range(2..DEEPEST + 2) < depth;
        let choice = if is_deep { choices[0] } else { choices.choose(random).unwrap() };
        if !choice.starts_with('!') || random.random_ratio(1, 6) {
            break choice.trim_start_matches('!');
        }
    };
    let mut pieces = choice.split('$');
    let mut text = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(|it: char| !it.is_ascii_lowercase()).unwrap_or(piece.len()));
        // A rule that only lists words may take any of them, however deep it stands.
        let is_list = RULES[name].iter().all(|choice| !choice.contains('$'));
        text += &expand(name, if is_list { 0 } else { depth + 1 }, random);
        text += rest;
    }
    text.replace('¶', "\n")
}
