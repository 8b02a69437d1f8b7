//! Units as people write them in labels and headers.

/// The seconds in one of it.
pub fn time(word: &str) -> Option<f64> {
    match word.to_lowercase().as_str() {
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Some(1e-3),
        "us" | "µs" | "μs" | "usec" | "usecs" | "microsecond" | "microseconds" => Some(1e-6),
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => Some(1e-9),
        _ => None,
    }
}

pub fn prefix(letters: &str) -> Option<f64> {
    let (letter, base) = letters.strip_suffix(['i', 'I']).map_or((letters, 1000f64), |letter| (letter, 1024.0));
    ["", "k", "m", "g", "t"]
        .into_iter()
        .zip(0..)
        .find(|(own, _)| own.eq_ignore_ascii_case(letter))
        .map(|(_, power)| base.powi(power))
}

/// The bytes a second in one of it. Bytes are spelt out, or a capital B before a small letter or a `/`.
pub fn rate(word: &str) -> Option<f64> {
    let lowered = word.to_ascii_lowercase();
    let amount = ["/sec", "/s", "ps"].into_iter().find_map(|ending| lowered.strip_suffix(ending))?;
    let (letters, name) = amount.split_at(amount.find('b')?);
    let is_bytes = match name {
        "bit" | "bits" => false,
        "byte" | "bytes" => true,
        "b" => word[letters.len()..].starts_with('B') && !word.ends_with("PS"),
        _ => return None,
    };
    Some(prefix(letters)? / if is_bytes { 1.0 } else { 8.0 })
}

/// The number at the start of `text`, and the rest.
pub fn split_number(text: &str) -> (&str, &str) {
    let bytes = text.as_bytes();
    let goes_on = |index: usize| match bytes[index] {
        b'0'..=b'9' | b'.' | b',' => true,
        b'e' | b'E' => index > 0 && bytes.get(index + 1).is_some_and(|next| b"+-0123456789".contains(next)),
        b'+' | b'-' => index == 0 || bytes[index - 1].eq_ignore_ascii_case(&b'e'),
        _ => false,
    };
    let (number, rest) = text.split_at((0..bytes.len()).take_while(|&index| goes_on(index)).count());
    (number, rest.trim())
}
