//! Holds the matcher, scans and indexes alike, to the rules as they are written.

use super::{ANY_SOURCE, ANY_TAG, Mailbox, Matcher, Pattern, Tag};
use crate::lang::env::Stream;

#[derive(Default)]
struct Plain {
    /// In order of sending, each with its turn if it is available.
    envelopes: Vec<(u32, Pattern, Option<u32>)>,
    receives: Vec<(u32, Pattern)>,
}

impl Plain {
    /// Whether the receives before `position`, each taking its first fit from that sender, would take the envelope.
    fn is_claimed(&self, position: usize, message: u32, source: u32) -> bool {
        let mut left: Vec<_> = self.envelopes.iter().filter(|it| it.1.source == source).collect();
        for (_, earlier) in &self.receives[..position] {
            if let Some(first) = left.iter().position(|it| earlier.fits(&it.1)) {
                left.remove(first);
            }
        }
        left.iter().all(|it| it.0 != message)
    }

    fn next_match(&self) -> Option<(u32, u32)> {
        self.receives.iter().enumerate().find_map(|(position, (receive, pattern))| {
            let fitting = || self.envelopes.iter().filter(|it| pattern.fits(&it.1));
            let free = fitting().filter(|(message, envelope, turn)| {
                let is_first = fitting().find(|it| it.1.source == envelope.source).unwrap().0 == *message;
                turn.is_some() && is_first && !self.is_claimed(position, *message, envelope.source)
            });
            free.min_by_key(|it| it.2).map(|it| (*receive, it.0))
        })
    }

    fn matches(&mut self) -> Vec<(u32, u32)> {
        let mut found = Vec::new();
        while let Some((receive, message)) = self.next_match() {
            self.receives.retain(|it| it.0 != receive);
            self.envelopes.retain(|it| it.0 != message);
            found.push((receive, message));
        }
        found
    }
}

#[test]
fn receives_take_what_the_rules_say() {
    let mut total = 0;
    for seed in 0..1500 {
        let mut stream = Stream::for_rank(seed, 0);
        let mut below = |count: usize| stream.below(count as u64) as usize;
        let (mut plain, mut matcher, mut mailbox) = (Plain::default(), Matcher::default(), Mailbox::default());
        let (sources, tags, posting) = (1 + below(4), 1 + below(3), 1 + below(5));
        for step in 0..120 {
            let mut pattern = Pattern {
                context: below(8) as u64 / 7,
                source: below(sources) as u32,
                tag: Tag::int(below(tags) as i64),
            };
            let (envelopes, receives) = (plain.envelopes.len(), plain.receives.len());
            match below(12 + posting) {
                0..=3 => {
                    plain.envelopes.push((step, pattern, None));
                    matcher.register(&mut mailbox, step, pattern);
                }
                4..=9 if envelopes > 0 => {
                    if let (message, _, turn @ None) = &mut plain.envelopes[below(envelopes)] {
                        *turn = Some(step);
                        matcher.make_available(&mut mailbox, *message);
                    }
                }
                10 if envelopes > 0 => {
                    let message = plain.envelopes.remove(below(envelopes)).0;
                    let moved_up: Vec<u32> = matcher.withdraw_envelope(&mut mailbox, message).collect();
                    matcher.reconsider(&mut mailbox, moved_up);
                }
                11 if receives > 0 => {
                    matcher.withdraw_receive(&mut mailbox, plain.receives.remove(below(receives)).0);
                    matcher.reconsider(&mut mailbox, None);
                }
                _ => {
                    pattern.source = [pattern.source, ANY_SOURCE][below(2)];
                    pattern.tag = [pattern.tag, ANY_TAG][below(2)];
                    plain.receives.push((step, pattern));
                    matcher.post(&mut mailbox, step, pattern);
                }
            }
            let (mut actual, mut expected) = (std::mem::take(&mut matcher.matches), plain.matches());
            actual.sort();
            expected.sort();
            assert_eq!(actual, expected, "seed {seed}, step {step}");
            total += actual.len();
        }
    }
    assert!(total > 10_000, "only {total} matches were tried");
}
