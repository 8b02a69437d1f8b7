//! Words and units as people write them in labels and headers.

/// The seconds in the unit of time that `word` names.
pub fn time(word: &str) -> Option<f64> {
    match word.to_lowercase().as_str() {
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Some(1e-3),
        "us" | "µs" | "μs" | "usec" | "usecs" | "microsecond" | "microseconds" => Some(1e-6),
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => Some(1e-9),
        _ => None,
    }
}

/// The factor of a decimal or binary prefix, such as `k` or `Mi`.
pub fn prefix(letters: &str) -> Option<f64> {
    let (letter, base) = letters.strip_suffix(['i', 'I']).map_or((letters, 1000f64), |letter| (letter, 1024.0));
    ["", "k", "m", "g", "t"]
        .into_iter()
        .zip(0..)
        .find(|(own, _)| own.eq_ignore_ascii_case(letter))
        .map(|(_, power)| base.powi(power))
}

/// The bytes a second in the unit of bandwidth that `word` names. It counts bits unless it spells out bytes, or has a
/// capital B before a small letter or a `/`.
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

/// Splits a label into words: `avgRTT (ms)` has `avg`, `RTT` and `ms`, and `site1` has `site` and `1`.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for piece in text.split(|it: char| !it.is_alphanumeric() && it != '/').filter(|piece| !piece.is_empty()) {
        let letters: Vec<char> = piece.chars().collect();
        let is_unit = rate(piece).is_some();
        let goes_on =
            |a: &char, b: &char| is_unit || !(a.is_lowercase() && b.is_uppercase() || a.is_numeric() != b.is_numeric());
        words.extend(letters.chunk_by(goes_on).map(String::from_iter));
    }
    words
}

/// Whether the text has one of `wanted`, each of which is a word in lower case, or two with a space between them.
pub fn has_word(text: &str, wanted: &[&str]) -> bool {
    let text = format!(" {} ", words(text).join(" ").to_ascii_lowercase());
    wanted.iter().any(|it| text.contains(&format!(" {it} ")))
}
