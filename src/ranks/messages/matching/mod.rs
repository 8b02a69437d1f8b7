//! Which receive takes which message.
//!
//! An envelope is registered when its message is sent, and becomes *available* when it arrives or waits for its
//! rendezvous. A receive may take an available envelope that is the first from its sender to fit it. Receives choose
//! in the order of posting, and one from `any` takes the envelope that became available first.
//!
//! Short lists are scanned. A mailbox whose scans grow long gets an [`index`], which answers the same questions.

mod index;
#[cfg(test)]
mod tests;

use index::Index;

use crate::base::arenas::{Chain, Linked, Links, NONE, prefetch};
use crate::base::hashing::hash_text;
use crate::lang::value::Value;

pub const ANY_SOURCE: u32 = NONE;
/// An arbitrary word, which no string is likely to hash to.
pub const ANY_TAG: Tag = Tag { word: 0xa5f1_52c9_7be3_0d64, is_hash: true };

const LONGEST_SCAN: usize = if cfg!(test) { 3 } else { 10 };

/// What a receive asks for, or without wildcards, what an envelope says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub context: u64,
    pub tag: Tag,
    /// A world rank.
    pub source: u32,
}

/// An int, or the hash of a string, which never equals an int. The default is the int 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(4))]
pub struct Tag {
    word: u64,
    is_hash: bool,
}

impl Tag {
    #[inline]
    pub fn int(int: i64) -> Tag {
        Tag { word: int as u64, is_hash: false }
    }

    /// Of an int, a string, or `any`.
    #[inline]
    pub fn of(tag: &Value) -> Tag {
        match tag {
            Value::Int(int) => Tag::int(*int),
            Value::Text(text) => Tag { word: hash_text(text), is_hash: true },
            _ => ANY_TAG,
        }
    }
}

impl Pattern {
    #[inline]
    pub fn fits(&self, envelope: &Pattern) -> bool {
        self.context == envelope.context
            && (self.source == envelope.source || self.source == ANY_SOURCE)
            && (self.tag == envelope.tag || self.tag == ANY_TAG)
    }

    fn is_tagged(&self) -> bool {
        self.tag != ANY_TAG
    }

    /// The envelope's pattern with or without its tag: that of the queue in which it waits for such receives.
    fn queue(self, tagged: bool) -> Pattern {
        Pattern { tag: if tagged { self.tag } else { ANY_TAG }, ..self }
    }
}

/// An envelope or a posted receive.
#[derive(Clone, Copy, Default)]
struct Item {
    pattern: Pattern,
    /// When the receive was posted, or the envelope became available; 0 before that.
    turn: u64,
    links: Links,
}

impl Linked for Item {
    fn links(&self) -> &Links {
        &self.links
    }

    fn links_mut(&mut self) -> &mut Links {
        &mut self.links
    }
}

#[derive(Clone, Default)]
pub struct Mailbox {
    /// In order of sending.
    envelopes: Chain,
    /// In order of posting.
    receives: Chain,
    index: Option<Box<Index>>,
    /// How many receives are posted without a tag, and with one.
    posted: [u32; 2],
}

impl Mailbox {
    #[inline]
    pub fn first_receive(&self) -> Option<u32> {
        self.receives.first()
    }

    #[inline]
    fn is_contested(&self) -> bool {
        self.index.as_ref().is_some_and(|index| index.is_contested)
    }
}

/// The envelopes and receives of all mailboxes, by the caller's numbers for them.
#[derive(Clone, Default)]
pub struct Matcher {
    envelopes: Vec<Item>,
    receives: Vec<Item>,
    index_links: index::IndexLinks,
    turn: u64,
    /// Each receive that has matched, with its message, in order. Both have left their mailbox.
    pub matches: Vec<(u32, u32)>,
    /// Envelopes that a change may have let through.
    candidates: Vec<u32>,
}

fn store(items: &mut Vec<Item>, id: u32, item: Item) {
    if items.len() <= id as usize {
        items.resize(id as usize + 1, Item::default());
    }
    items[id as usize] = item;
}

impl Matcher {
    pub fn envelope(&self, message: u32) -> Pattern {
        self.envelopes[message as usize].pattern
    }

    pub fn receive(&self, receive: u32) -> Pattern {
        self.receives[receive as usize].pattern
    }

    #[inline]
    pub fn prefetch_envelope(&self, message: u32) {
        prefetch::<1, _>(&self.envelopes[message as usize]);
    }

    #[inline]
    pub fn prefetch_receive(&self, receive: u32) {
        prefetch::<2, _>(&self.receives[receive as usize]);
    }

    /// The unmatched messages, in order of sending.
    pub fn messages_in(&self, mailbox: &Mailbox) -> impl Iterator<Item = u32> {
        mailbox.envelopes.iter(&self.envelopes).map(|(message, _)| message)
    }

    #[inline]
    pub fn register(&mut self, mailbox: &mut Mailbox, message: u32, pattern: Pattern) {
        store(&mut self.envelopes, message, Item { pattern, ..Item::default() });
        mailbox.envelopes.push(&mut self.envelopes, message);
        if let Some(index) = &mut mailbox.index {
            index.add_envelope(&mut self.index_links, &self.envelopes, message);
        }
    }

    #[inline]
    pub fn make_available(&mut self, mailbox: &mut Mailbox, message: u32) {
        // Most often, the only receive has been waiting for the first envelope.
        if let (Some(receive), true) = (mailbox.receives.only(), mailbox.envelopes.first() == Some(message))
            && mailbox.index.is_none()
            && self.receive(receive).fits(&self.envelope(message))
        {
            (mailbox.receives, mailbox.posted) = (Chain::default(), [0, 0]);
            mailbox.envelopes.remove(&mut self.envelopes, message);
            return self.matches.push((receive, message));
        }
        self.turn += 1;
        self.envelopes[message as usize].turn = self.turn;
        if let Some(index) = &mut mailbox.index {
            index.note_available(&self.envelopes, message);
        }
        if !mailbox.receives.is_empty() {
            self.offer(mailbox, message);
            self.settle(mailbox);
        }
    }

    /// The available envelope that fits, and that no earlier one from its sender holds back.
    #[inline(always)]
    pub fn peek(&mut self, mailbox: &mut Mailbox, pattern: Pattern) -> Option<u32> {
        match pattern.source {
            _ if mailbox.envelopes.is_empty() => None,
            ANY_SOURCE => self.earliest_available(mailbox, pattern),
            // Where the only envelope has not arrived, there is nothing to look for.
            _ if mailbox.envelopes.only().is_some_and(|it| self.envelopes[it as usize].turn == 0) => None,
            _ => self.first_envelope(mailbox, pattern).filter(|&it| self.envelopes[it as usize].turn > 0),
        }
    }

    pub fn peek_at_each_source(&self, mailbox: &Mailbox, pattern: Pattern) -> Vec<u32> {
        let mut sources = rustc_hash::FxHashSet::default();
        let fitting = mailbox.envelopes.iter(&self.envelopes).filter(|(_, it)| pattern.fits(&it.pattern));
        let firsts = fitting.filter(|(_, it)| sources.insert(it.pattern.source) && it.turn > 0);
        let mut messages: Vec<u32> = firsts.map(|(message, _)| message).collect();
        messages.sort_by_key(|&message| self.envelopes[message as usize].turn);
        messages
    }

    #[inline]
    pub fn post(&mut self, mailbox: &mut Mailbox, receive: u32, pattern: Pattern) {
        let found = self.peek(mailbox, pattern);
        if let (Some(message), true) = (found, mailbox.receives.is_empty()) {
            self.remove_envelope(mailbox, message);
            return self.matches.push((receive, message));
        }
        self.turn += 1;
        store(&mut self.receives, receive, Item { pattern, turn: self.turn, links: Links::default() });
        mailbox.receives.push(&mut self.receives, receive);
        mailbox.posted[usize::from(pattern.is_tagged())] += 1;
        if let Some(index) = &mut mailbox.index {
            index.add_receive(&mut self.index_links, &self.receives, receive);
        }
        if let Some(message) = found {
            self.candidates.push(message);
            self.settle(mailbox);
        }
    }

    /// Matches nothing, so that many can be withdrawn as one step. [`Matcher::reconsider`] has to follow.
    pub fn withdraw_receive(&mut self, mailbox: &mut Mailbox, receive: u32) {
        self.remove_receive(mailbox, receive);
    }

    /// As [`Matcher::withdraw_receive`]. Gives the messages that have moved up, to be reconsidered.
    pub fn withdraw_envelope(&mut self, mailbox: &mut Mailbox, message: u32) -> impl Iterator<Item = u32> {
        self.remove_envelope(mailbox, message);
        self.candidates.drain(..)
    }

    /// Makes the matches that withdrawals have let through.
    pub fn reconsider(&mut self, mailbox: &mut Mailbox, moved_up: impl IntoIterator<Item = u32>) {
        self.candidates.extend(moved_up);
        self.settle(mailbox);
    }

    /// Offers the candidates, and those that their matches let through in turn.
    #[inline]
    fn settle(&mut self, mailbox: &mut Mailbox) {
        while !mailbox.is_contested()
            && let Some(message) = self.candidates.pop()
        {
            self.offer(mailbox, message);
        }
        if mailbox.is_contested() {
            self.offer_all(mailbox);
        }
        if mailbox.index.is_some() && mailbox.envelopes.is_empty() && mailbox.receives.is_empty() {
            mailbox.index = None;
        }
    }

    /// Any change may free an envelope that is being kept, so all are offered, the earliest first.
    #[cold]
    fn offer_all(&mut self, mailbox: &mut Mailbox) {
        loop {
            mailbox.index.get_or_insert_default().is_contested = false;
            let mut waiting: Vec<u32> = self.messages_in(mailbox).collect();
            waiting.sort_by_key(|&message| self.envelopes[message as usize].turn);
            if !waiting.into_iter().any(|message| self.offer(mailbox, message)) {
                return self.candidates.clear();
            }
        }
    }

    /// Gives the message to the first receive that may take it, if it is available. Says whether one did.
    #[inline]
    fn offer(&mut self, mailbox: &mut Mailbox, message: u32) -> bool {
        let Item { pattern, turn: 1.., .. } = self.envelopes[message as usize] else { return false };
        let Some(mut receive) = self.first_receive(mailbox, pattern, false) else { return false };
        let tagged = self.receives[receive as usize].pattern.is_tagged();
        if self.first_envelope(mailbox, pattern.queue(tagged)) != Some(message) {
            // That receive waits for an earlier message. A later one that asks for this tag need not.
            match (!tagged && mailbox.posted[1] > 0).then(|| self.overtaker(mailbox, message)).flatten() {
                Some(later) => receive = later,
                None => return false,
            }
        }
        self.remove_receive(mailbox, receive);
        self.remove_envelope(mailbox, message);
        self.matches.push((receive, message));
        true
    }

    /// The first receive for the message's very tag, unless the receives before it will need the message.
    #[cold]
    fn overtaker(&mut self, mailbox: &mut Mailbox, message: u32) -> Option<u32> {
        let pattern = self.envelope(message);
        let later = self.first_receive(mailbox, pattern, true)?;
        if self.first_envelope(mailbox, pattern) != Some(message) {
            return None;
        }
        let mut unclaimed: Vec<u32> =
            self.messages_in(mailbox).filter(|&it| pattern.queue(false).fits(&self.envelope(it))).collect();
        for (_, earlier) in mailbox.receives.iter(&self.receives).take_while(|(receive, _)| *receive != later) {
            let claimed = unclaimed.iter().position(|&it| earlier.pattern.fits(&self.envelope(it)));
            if claimed.map(|position| unclaimed.remove(position)) == Some(message) {
                mailbox.index.get_or_insert_default().is_contested = true;
                return None;
            }
        }
        Some(later)
    }

    #[inline]
    fn remove_receive(&mut self, mailbox: &mut Mailbox, receive: u32) {
        mailbox.receives.remove(&mut self.receives, receive);
        mailbox.posted[usize::from(self.receive(receive).is_tagged())] -= 1;
        if let Some(index) = &mut mailbox.index {
            index.remove_receive(&mut self.index_links, &self.receives, receive);
        }
    }

    #[inline]
    fn remove_envelope(&mut self, mailbox: &mut Mailbox, message: u32) {
        mailbox.envelopes.remove(&mut self.envelopes, message);
        if let Some(index) = &mut mailbox.index {
            index.remove_envelope(&mut self.index_links, &self.envelopes, message);
        }
        self.envelopes[message as usize].turn = 0;
        for tagged in [true, false] {
            if mailbox.posted[usize::from(tagged)] > 0 {
                let next = self.first_envelope(mailbox, self.envelope(message).queue(tagged));
                self.candidates.extend(next);
            }
        }
    }

    /// The first sent of the envelopes that fit a pattern with a source.
    #[inline]
    fn first_envelope(&mut self, mailbox: &mut Mailbox, pattern: Pattern) -> Option<u32> {
        let mut envelopes = mailbox.envelopes.iter(&self.envelopes);
        let scanned = if mailbox.index.is_some() { 1 } else { LONGEST_SCAN };
        if let Some((message, _)) = envelopes.by_ref().take(scanned).find(|(_, it)| pattern.fits(&it.pattern)) {
            return Some(message);
        }
        envelopes.next()?;
        let index = mailbox.index.get_or_insert_default();
        index.first_envelope(&mut self.index_links, mailbox.envelopes, &self.envelopes, pattern)
    }

    /// What a receive from `any` would take.
    fn earliest_available(&mut self, mailbox: &mut Mailbox, pattern: Pattern) -> Option<u32> {
        let envelopes = mailbox.envelopes.iter(&self.envelopes);
        if mailbox.index.is_some() || envelopes.clone().nth(LONGEST_SCAN).is_some() {
            let index = mailbox.index.get_or_insert_default();
            return index.earliest_available(&mut self.index_links, mailbox.envelopes, &self.envelopes, pattern);
        }
        let fitting = envelopes.filter(|(_, envelope)| pattern.fits(&envelope.pattern));
        let first_from = |source| fitting.clone().find(|(_, it)| it.pattern.source == source).map(|(first, _)| first);
        let free =
            fitting.clone().filter(|(message, it)| it.turn > 0 && first_from(it.pattern.source) == Some(*message));
        free.min_by_key(|(_, envelope)| envelope.turn).map(|(message, _)| message)
    }

    /// The first posted of the receives that fit the envelope.
    #[inline]
    fn first_receive(&mut self, mailbox: &mut Mailbox, envelope: Pattern, only_tagged: bool) -> Option<u32> {
        let mut receives = mailbox.receives.iter(&self.receives);
        let fits = |receive: &Item| receive.pattern.fits(&envelope) && (receive.pattern.is_tagged() || !only_tagged);
        if let Some((receive, _)) = receives.by_ref().take(LONGEST_SCAN).find(|(_, it)| fits(it)) {
            return Some(receive);
        }
        receives.next()?;
        let index = mailbox.index.get_or_insert_default();
        index.first_receive(&mut self.index_links, mailbox.receives, &self.receives, envelope, only_tagged)
    }
}
