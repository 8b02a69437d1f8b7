//! Hashed views of one mailbox. Each is built when a question first needs it, and kept up to date from then on.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{ANY_SOURCE, Item, Pattern, Tag};
use crate::base::arenas::{Chain, Links};

/// The links of all mailboxes' queues.
#[derive(Clone, Default)]
pub(super) struct IndexLinks {
    /// For the queues without a tag, and with one.
    envelopes: [Vec<Links>; 2],
    receives: Vec<Links>,
}

#[derive(Clone, Default)]
struct Queues(FxHashMap<Pattern, Chain>);

impl Queues {
    fn first(&self, key: &Pattern) -> Option<u32> {
        self.0.get(key)?.first()
    }

    fn push(&mut self, links: &mut Vec<Links>, key: Pattern, id: u32) {
        if links.len() <= id as usize {
            links.resize(id as usize + 1, Links::default());
        }
        self.0.entry(key).or_default().push(links, id);
    }

    /// Gives the queue's first item afterwards.
    fn remove(&mut self, links: &mut [Links], key: Pattern, id: u32) -> Option<u32> {
        let Entry::Occupied(mut queue) = self.0.entry(key) else { return None };
        queue.get_mut().remove(links, id);
        queue.get().first().or_else(|| queue.remove().first())
    }
}

/// The envelopes as receives with a tag, or those without one, see them.
#[derive(Clone)]
struct View {
    /// One for each sender.
    queues: Queues,
    /// The available envelopes at the heads of the queues, by context, tag and turn.
    heads: Option<BTreeMap<(u64, Tag, u64), u32>>,
}

fn head_key(envelope: &Item, tagged: bool) -> (u64, Tag, u64) {
    (envelope.pattern.context, envelope.pattern.queue(tagged).tag, envelope.turn)
}

#[derive(Clone, Default)]
pub(super) struct Index {
    /// Whether an envelope that a receive could take is being kept for an earlier one. Too rare for a place in the mailbox.
    pub is_contested: bool,
    views: [Option<View>; 2],
    receives: Option<Queues>,
}

impl Index {
    fn built_views(&mut self) -> impl Iterator<Item = (bool, &mut View)> {
        [false, true].into_iter().zip(&mut self.views).filter_map(|(tagged, view)| Some((tagged, view.as_mut()?)))
    }

    fn view(&mut self, links: &mut IndexLinks, all: Chain, envelopes: &[Item], tagged: bool) -> &mut View {
        self.views[usize::from(tagged)].get_or_insert_with(|| {
            let mut queues = Queues::default();
            for (message, envelope) in all.iter(envelopes) {
                queues.push(&mut links.envelopes[usize::from(tagged)], envelope.pattern.queue(tagged), message);
            }
            View { queues, heads: None }
        })
    }

    pub(super) fn add_envelope(&mut self, links: &mut IndexLinks, envelopes: &[Item], message: u32) {
        for (tagged, view) in self.built_views() {
            let key = envelopes[message as usize].pattern.queue(tagged);
            view.queues.push(&mut links.envelopes[usize::from(tagged)], key, message);
        }
    }

    pub(super) fn note_available(&mut self, envelopes: &[Item], message: u32) {
        let envelope = &envelopes[message as usize];
        for (tagged, view) in self.built_views() {
            if let Some(heads) = &mut view.heads
                && view.queues.first(&envelope.pattern.queue(tagged)) == Some(message)
            {
                heads.insert(head_key(envelope, tagged), message);
            }
        }
    }

    pub(super) fn remove_envelope(&mut self, links: &mut IndexLinks, envelopes: &[Item], message: u32) {
        let envelope = &envelopes[message as usize];
        for (tagged, view) in self.built_views() {
            let first =
                view.queues.remove(&mut links.envelopes[usize::from(tagged)], envelope.pattern.queue(tagged), message);
            if let Some(heads) = &mut view.heads
                && (envelope.turn == 0 || heads.remove(&head_key(envelope, tagged)).is_some())
                && let Some(first) = first.filter(|&first| envelopes[first as usize].turn > 0)
            {
                heads.insert(head_key(&envelopes[first as usize], tagged), first);
            }
        }
    }

    pub(super) fn add_receive(&mut self, links: &mut IndexLinks, receives: &[Item], receive: u32) {
        if let Some(queues) = &mut self.receives {
            queues.push(&mut links.receives, receives[receive as usize].pattern, receive);
        }
    }

    pub(super) fn remove_receive(&mut self, links: &mut IndexLinks, receives: &[Item], receive: u32) {
        if let Some(queues) = &mut self.receives {
            queues.remove(&mut links.receives, receives[receive as usize].pattern, receive);
        }
    }

    pub(super) fn first_envelope(
        &mut self,
        links: &mut IndexLinks,
        all: Chain,
        envelopes: &[Item],
        pattern: Pattern,
    ) -> Option<u32> {
        self.view(links, all, envelopes, pattern.is_tagged()).queues.first(&pattern)
    }

    pub(super) fn earliest_available(
        &mut self,
        links: &mut IndexLinks,
        all: Chain,
        envelopes: &[Item],
        pattern: Pattern,
    ) -> Option<u32> {
        let View { queues, heads } = self.view(links, all, envelopes, pattern.is_tagged());
        let heads = heads.get_or_insert_with(|| {
            let firsts = queues.0.values().filter_map(|queue| queue.first());
            let available = firsts.filter(|&first| envelopes[first as usize].turn > 0);
            available.map(|first| (head_key(&envelopes[first as usize], pattern.is_tagged()), first)).collect()
        });
        let (&(context, tag, _), &message) = heads.range((pattern.context, pattern.tag, 0)..).next()?;
        (context == pattern.context && tag == pattern.tag).then_some(message)
    }

    pub(super) fn first_receive(
        &mut self,
        links: &mut IndexLinks,
        all: Chain,
        receives: &[Item],
        envelope: Pattern,
        only_tagged: bool,
    ) -> Option<u32> {
        let queues = self.receives.get_or_insert_with(|| {
            let mut queues = Queues::default();
            all.iter(receives).for_each(|(receive, item)| queues.push(&mut links.receives, item.pattern, receive));
            queues
        });
        let tags = [envelope, envelope.queue(only_tagged)];
        let patterns = tags.into_iter().flat_map(|pattern| [pattern, Pattern { source: ANY_SOURCE, ..pattern }]);
        patterns.filter_map(|pattern| queues.first(&pattern)).min_by_key(|&receive| receives[receive as usize].turn)
    }
}
