//! Spares `await_any` a pass over a long list of handles that has changed little since the task's last call.
//!
//! A survey gives each handle a *place*, and the places rise along the list whatever it loses. So a binary search finds
//! any of them. The task is a waiter of each running handle, and so hears of each that ends. Between two calls, the
//! list may also gain one handle, at its end or where the last winner was. Any other change takes a new survey.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{ActivityId, Handles, Progress};
use crate::base::arenas::Id;
use crate::lang::value::{Handle, HandleId, List, Mark, Value};
use crate::ranks::blocks::BodyId;

/// A shorter list is quicker to go through.
const LEAST_HANDLES: usize = 32;
/// A survey costs several passes, so a list first has to come back this often.
const CALLS_BEFORE_SURVEY: u32 = 16;

/// The task that awaits a list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Waiter {
    pub id: ActivityId,
    pub rank: u32,
    pub body: BodyId,
}

impl Waiter {
    fn own_handle(self, item: &Value) -> Option<&Handle> {
        if let Value::Handle(handle) = item { Some(&**handle).filter(|it| it.rank == self.rank) } else { None }
    }
}

/// The long list that a task has last given to `await_any`.
#[derive(Clone)]
struct Shortlist {
    waiter: Waiter,
    mark: Mark,
    calls: u32,
    survey: Option<Survey>,
}

#[derive(Clone, Copy)]
struct Entry {
    place: usize,
    /// Tells the handle from later ones in its slot.
    generation: u32,
}

#[derive(Clone, Default)]
pub struct Survey {
    entries: FxHashMap<HandleId, Entry>,
    /// The places of the handles that are done or cancelled. Some may have left the list, as in `busy`.
    ended: BTreeSet<usize>,
    /// The places of the handles that keep the waiter busy in its body.
    busy: BTreeSet<usize>,
    /// All places lie below this one.
    end: usize,
    /// The index and the place of what [`Survey::first_ended`] has found last, until a new handle takes them.
    winner: Option<(usize, usize)>,
}

impl Survey {
    /// None unless the items are different handles of the waiter's rank.
    fn of(list: &List, waiter: Waiter, handles: &mut Handles) -> Option<Survey> {
        let mut survey = Survey::default();
        for item in list.iter() {
            let handle = survey.new_handle(item, waiter, handles)?;
            survey.add(handle, survey.end, waiter, handles)?;
        }
        Some(survey)
    }

    /// The item, if it is a handle of the waiter's rank that has no place yet.
    fn new_handle<'v>(&self, item: &'v Value, waiter: Waiter, handles: &Handles) -> Option<&'v Handle> {
        let generation = |handle: &Handle| self.entries.get(&handle.slot).map(|entry| entry.generation);
        waiter.own_handle(item).filter(|handle| generation(handle) != handles.generation(handle.slot))
    }

    /// None for a handle without a slot.
    fn add(&mut self, handle: &Handle, place: usize, waiter: Waiter, handles: &mut Handles) -> Option<()> {
        self.entries.insert(handle.slot, Entry { place, generation: handles.generation(handle.slot)? });
        self.end = self.end.max(place + 1);
        self.ended.remove(&place);
        self.busy.remove(&place);
        if !matches!(handles.progress(handle), Progress::Running(_)) {
            self.ended.insert(place);
        } else if handles.add_waiter(handle.slot, waiter.id) != waiter.body && waiter.body != BodyId::NONE {
            self.busy.insert(place);
        }
        Some(())
    }

    /// Adds the one item that the list has gained. None unless that is a new handle in an expected position.
    fn add_gain(&mut self, list: &List, waiter: Waiter, handles: &mut Handles) -> Option<()> {
        if let Some(handle) = self.new_handle(list.last()?, waiter, handles) {
            return self.add(handle, self.end, waiter, handles);
        }
        let (index, place) = self.winner.take()?;
        let handle = self.new_handle(list.get(index)?, waiter, handles)?;
        let fits_before = index == 0 || self.place_of(&list[index - 1])? < place;
        if fits_before && place < self.place_of(list.get(index + 1)?)? {
            self.add(handle, place, waiter, handles)
        } else {
            None
        }
    }

    fn place_of(&self, item: &Value) -> Option<usize> {
        if let Value::Handle(handle) = item { Some(self.entries.get(&handle.slot)?.place) } else { None }
    }

    fn index_of(&self, place: usize, list: &List) -> Option<usize> {
        list.binary_search_by_key(&Some(place), |item| self.place_of(item)).ok()
    }

    /// The index of the list's first handle that is not running.
    pub fn first_ended(&mut self, list: &List) -> Option<usize> {
        loop {
            let place = *self.ended.first()?;
            if let Some(index) = self.index_of(place, list) {
                self.winner = Some((index, place));
                return Some(index);
            }
            self.ended.pop_first();
        }
    }

    /// Whether a handle of the list keeps the waiter busy in its body.
    pub fn keeps_busy(&mut self, list: &List) -> bool {
        while self.busy.first().is_some_and(|&place| self.index_of(place, list).is_none()) {
            self.busy.pop_first();
        }
        !self.busy.is_empty()
    }
}

/// They only save time, and change no result.
#[derive(Clone, Default)]
pub struct Shortlists {
    by_task: FxHashMap<ActivityId, Shortlist>,
    /// The forks of a simulation share this count, as they share their lists.
    marks: Rc<Cell<u32>>,
}

impl Shortlists {
    /// Notes that the waiter gives `list` to `await_any`, and surveys the list once that pays.
    pub fn consult(&mut self, list: &List, waiter: Waiter, handles: &mut Handles) -> Option<&mut Survey> {
        if list.len() < LEAST_HANDLES {
            return None;
        }
        let fresh = || Shortlist { waiter, mark: list.mark(&self.marks), calls: 0, survey: None };
        let known = self.by_task.entry(waiter.id).or_insert_with(fresh);
        match list.gains_since(known.mark).filter(|_| known.waiter == waiter) {
            Some(0) => {}
            Some(_) if known.survey.as_mut().is_none_or(|it| it.add_gain(list, waiter, handles).is_some()) => {
                known.mark = list.mark(&self.marks);
            }
            _ => *known = fresh(),
        }
        if known.survey.is_none() {
            known.calls += 1;
            if known.calls == CALLS_BEFORE_SURVEY {
                (known.survey, known.calls) = (Survey::of(list, waiter, handles), 0);
            }
        }
        known.survey.as_mut()
    }

    /// The survey of `list`, if the task has one that is up to date.
    pub fn survey(&mut self, list: &List, id: ActivityId) -> Option<&mut Survey> {
        self.by_task.get_mut(&id).filter(|known| list.gains_since(known.mark) == Some(0))?.survey.as_mut()
    }

    /// A handle of which the task `id` is a waiter has just ended.
    #[inline]
    pub fn note_end(&mut self, id: ActivityId, handle: HandleId, handles: &Handles) {
        if !self.by_task.is_empty()
            && let Some(survey) = self.by_task.get_mut(&id).and_then(|known| known.survey.as_mut())
        {
            let entry = survey.entries.get(&handle).filter(|it| Some(it.generation) == handles.generation(handle));
            survey.ended.extend(entry.map(|it| it.place));
        }
    }

    #[inline]
    pub fn forget(&mut self, id: ActivityId) {
        if !self.by_task.is_empty() {
            self.by_task.remove(&id);
        }
    }
}
