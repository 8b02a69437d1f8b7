//! A list with a row for each pair of sites.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::layout::{Candidate, Cell, Column, is_figure, is_unit};
use crate::base::diagnostic::{Diagnostic, Outcome, counted};
use crate::formats::settings::Settings;
use crate::formats::tables::numbers::is_address;
use crate::formats::tables::sheet::{self, Row, cell};
use crate::formats::unit_words::{has_word, words};

const SETTINGS: [&str; 2] = ["from_column", "to_column"];
/// The words that mark the heading of the senders' column, and that of the receivers'.
const END_WORDS: [&[&str]; 2] = [
    &["src", "source", "from", "origin", "sender", "client", "a", "1"],
    &["dst", "dest", "destination", "to", "target", "receiver", "server", "b", "2"],
];
/// The most columns that are tried as the senders', and as the receivers'.
const MOST_CHOICES: usize = 8;

/// Whether the column has a wanted cell in its first hundred rows.
fn holds(rows: &[Row], column: usize, is_wanted: fn(&str) -> bool) -> bool {
    rows.iter().take(100).any(|row| is_wanted(cell(row, column)))
}

/// Whether the two columns hold names of one kind: they have many in common, and mostly differ within a row.
/// Also gives how many different names each has.
fn compare(rows: &[Row], [from, to]: [usize; 2]) -> (bool, usize) {
    let [senders, receivers] = [from, to].map(|it| rows.iter().map(|row| cell(row, it)).collect::<FxHashSet<_>>());
    let shared = senders.intersection(&receivers).count();
    let apart = rows.iter().filter(|row| cell(row, from) != cell(row, to)).count();
    let are_alike = 2 * shared >= senders.len().min(receivers.len()) && 2 * apart >= rows.len();
    (are_alike, senders.len() + receivers.len())
}

/// The columns of senders and of receivers, if the first row is the header of a list.
pub fn site_columns(table: &Candidate, settings: &Settings) -> Outcome<Option<[usize; 2]>> {
    let (header, rows) = (&table.rows[0], &table.rows[1..]);
    if !rows.iter().take(2).any(|row| row.iter().any(is_figure)) {
        return Ok(None);
    }
    let those = |is_wanted: &dyn Fn(usize) -> bool| -> Vec<usize> {
        (0..header.len()).filter(|&column| !header[column].is_empty() && is_wanted(column)).take(MOST_CHOICES).collect()
    };
    let mut choices = END_WORDS.map(|wanted| those(&|column| has_word(&header[column], wanted)));
    let are_named = choices[0].iter().any(|from| choices[1].iter().any(|to| from != to));
    if !are_named {
        choices = [(); 2].map(|()| those(&|column| !holds(rows, column, is_figure)));
    }
    let mut any_order = are_named;
    for (choice, setting) in choices.iter_mut().zip(SETTINGS) {
        let wanted = settings.text(setting)?;
        let chosen = those(&|column| wanted.is_some_and(|it| it.eq_ignore_ascii_case(&header[column])));
        if !chosen.is_empty() {
            (*choice, any_order) = (chosen, true);
        }
    }
    let pairs = choices[0].iter().flat_map(|&from| choices[1].iter().map(move |&to| [from, to]));
    let pairs = pairs.filter(|[from, to]| if any_order { from != to } else { from < to });
    // `src_region` and `dst_region` both leave `region`.
    let subject = |end: usize, column: usize| {
        let words = words(&header[column]).into_iter().map(|word| word.to_lowercase());
        words.filter(|word| !END_WORDS[end].contains(&word.as_str())).collect::<Vec<_>>()
    };
    let best = pairs.max_by_key(|&pair| {
        let (are_alike, variety) = compare(rows, pair);
        let [has_figures, has_addresses] =
            [is_figure, is_address].map(|test| pair.iter().any(|&column| holds(rows, column, test)));
        let are_named_alike = are_named && subject(0, pair[0]) == subject(1, pair[1]);
        (are_alike, !has_figures, !has_addresses, are_named_alike, are_named.then_some(variety), Reverse(pair))
    });
    let has_figures = |sites: &[usize; 2]| {
        !those(&|column| !sites.contains(&column) && !is_figure(&header[column]) && holds(rows, column, is_figure))
            .is_empty()
    };
    Ok(best.filter(has_figures))
}

/// Reads the list. Gives its columns other than the `sites`, and the notes.
pub fn read(
    table: &Candidate,
    sites: [usize; 2],
    settings: &Settings,
    is_first: bool,
) -> Outcome<(Vec<Column>, Vec<String>)> {
    let header = &table.rows[0];
    table.check_rows(header.len())?;
    for (setting, column) in SETTINGS.into_iter().zip(sites) {
        if let Some(wanted) = settings.text(setting)?.filter(|it| is_first && !it.eq_ignore_ascii_case(&header[column]))
        {
            let error = Diagnostic::error(format!("the table has no column `{wanted}` for `{setting}`"));
            return Err(table.locate(header, 0, error.suggest(wanted, header)));
        }
    }
    let (headings, rows) = sheet::headings(header, &table.rows[1..], |text| words(text).iter().any(|it| is_unit(it)));
    let unnamed = rows.iter().find(|row| sites.iter().any(|&column| cell(row, column).is_empty()));
    if let Some(row) = unnamed.or(rows.last().filter(|last| sheet::is_summary(cell(last, sites[0])))) {
        let error = Diagnostic::error("this row does not name two sites");
        return Err(table.locate(row, 0, error.help("remove it if it is a total or a remark")));
    }
    let mut notes = vec![format!("sites from from_column={} and to_column={}", &header[sites[0]], &header[sites[1]])];
    let success = header.iter().position(|heading| has_word(heading, &["success"]));
    let counts = |row: &&Row| success.is_none_or(|column| !has_failed(cell(row, column)));
    let kept: Vec<&Row> = rows.iter().filter(counts).collect();
    if let Some(column) = success.filter(|_| kept.len() < rows.len()) {
        notes.push(format!("{} left out, as `{}` says so", counted(rows.len() - kept.len(), "row"), &header[column]));
    }
    let column = |(column, heading)| {
        let cell_of = |row: &&Row| {
            Cell::new(sites.map(|it| cell(row, it)), row, column).map_err(|error| table.locate(row, 0, error))
        };
        Ok(Column { heading, cells: kept.iter().map(cell_of).collect::<Outcome<_>>()? })
    };
    let others = headings.into_iter().enumerate().filter(|(it, _)| !sites.contains(it) && success != Some(*it));
    Ok((others.map(column).collect::<Outcome<_>>()?, notes))
}

fn has_failed(success: &str) -> bool {
    ["false", "no", "n", "failed", "fail"].iter().any(|word| word.eq_ignore_ascii_case(success))
        || success.trim_end_matches(['%', ' ']).replace(',', ".").parse() == Ok(0.0)
}
