//! NetPIPE's file `np.out`, and what it prints while it runs. Both have the time of one message, one way.

use super::Line;
use super::columns::unit_named;
use super::reading::{Reading, Stated};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::formats::input::Input;
use crate::tools::calibrate::measurement::Operation;

/// What stands between the size and the time in a printed row.
const ARROW: &str = " times -->";
/// How NetPIPE announces the modes that are no ping-pong.
const OTHER_MODES: [&str; 2] = ["Streaming in one direction", "data in both directions"];
/// By how much a row's rate may miss its size and time: their rounding, and megabits of either 10^6 or 2^20 bits.
const TOLERANCE: f64 = 0.1;
/// The last digit of a rate in NetPIPE 5, in bits per second.
const RATE_RESOLUTION: f64 = 1e6;

pub fn prints(line: &str) -> bool {
    line.contains(ARROW) || OTHER_MODES.iter().any(|mode| line.contains(mode))
}

fn number(word: &str) -> Option<f64> {
    word.parse().ok().filter(|number| *number == 0.0 || (1e-12..1e15).contains(number))
}

/// NetPIPE 5 puts codes such as `ESC[31m` around each figure, also when its output goes to a file.
fn without_colours(line: &str) -> String {
    let mut pieces = line.split('\x1b');
    let first = pieces.next();
    first.into_iter().chain(pieces.map(|piece| piece.split_once('m').map_or(piece, |(_code, text)| text))).collect()
}

struct Row {
    bytes: f64,
    seconds: f64,
    bits_per_second: f64,
}

impl Row {
    fn of_file(line: &str) -> Option<Row> {
        let numbers: Vec<f64> = line.split_whitespace().map(number).collect::<Option<_>>()?;
        match numbers[..] {
            [bytes, mbps, seconds] => Some(Row { bytes, seconds, bits_per_second: mbps * 1e6 }),
            [bytes, gbps, _least, _most, micros] => {
                Some(Row { bytes, seconds: micros / 1e6, bits_per_second: gbps * 1e9 })
            }
            _ => None,
        }
    }

    /// Parses `7: 16 bytes 1000 times --> 60.65 Mbps in 2.01 usec`. NetPIPE 5 scales each unit to its number.
    fn printed(line: &str) -> Option<Row> {
        let amount = |figure: &str, unit: &str, wanted| {
            let (dimension, scale) = unit_named(&unit.replace("KB", "kB").replace("secs", "sec"))?;
            number(figure).filter(|_| dimension == wanted).map(|figure| figure * scale)
        };
        let line = without_colours(line);
        let (left, right) = line.split_once(ARROW)?;
        let [left, right] = [left, right].map(|part| Vec::from_iter(part.split_whitespace()));
        let ([.., size, size_unit, _repeats], [rate, rate_unit, "in", time, time_unit, ..]) = (&left[..], &right[..])
        else {
            return None;
        };
        Some(Row {
            bytes: amount(size, size_unit, Dimension::DATA)?.round(),
            seconds: amount(time, time_unit, Dimension::TIME)?,
            bits_per_second: 8.0 * amount(rate, rate_unit, Dimension::BANDWIDTH)?,
        })
    }

    /// Whether the rate is that of one message of this size in this time.
    fn is_consistent(&self) -> bool {
        let expected = 8.0 * self.bytes / self.seconds;
        (self.bits_per_second - expected).abs() <= TOLERANCE * expected + RATE_RESOLUTION
    }
}

fn is_data(line: &&Line) -> bool {
    !line.text.is_empty() && !line.text.starts_with('#')
}

/// Whether the file starts as `np.out` does, which has no heading.
pub fn is_file(lines: &[Line]) -> bool {
    lines.iter().find(is_data).is_some_and(|line| Row::of_file(line.text).is_some())
}

pub fn read_file(input: &Input, lines: &[Line], reading: &mut Reading) -> Outcome<()> {
    read_rows(input, lines.iter().filter(is_data).map(|line| (line, Row::of_file(line.text))), reading)
}

pub fn read_printed(input: &Input, lines: &[Line], reading: &mut Reading) -> Outcome<()> {
    if let Some(line) = lines.iter().find(|line| prints(line.text) && !line.text.contains(ARROW)) {
        let error = Diagnostic::error("this run of NetPIPE is no ping-pong")
            .help("run it without the options for streaming and for both directions");
        return Err(input.locate_part(line.text, error));
    }
    let rows = lines.iter().filter(|line| line.text.contains(ARROW));
    read_rows(input, rows.map(|line| (line, Row::printed(line.text))), reading)
}

fn read_rows<'t>(
    input: &Input,
    rows: impl Iterator<Item = (&'t Line<'t>, Option<Row>)>,
    reading: &mut Reading,
) -> Outcome<()> {
    let series = reading.series(Stated::mean_of(Operation::PingPong))?;
    reading.start_table(&input.path);
    for (line, row) in rows {
        let fault = |message, help| input.locate_part(line.text, Diagnostic::error(message).help(help));
        let row = row.ok_or_else(|| fault("this is no whole row of NetPIPE's output", "correct or remove it"))?;
        if row.seconds > 0.0 && !row.is_consistent() {
            return Err(fault(
                "this looks like NetPIPE's output, but its rate is not its size over its time",
                "run NetPIPE on one pair of ranks; write other tables as CSV, under `size (B),time (us)`",
            ));
        }
        reading.add(&series, row.bytes, row.seconds, line.number);
    }
    Ok(())
}
