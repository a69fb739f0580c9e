//! What a process knows of the drops that are being polled: for each, its row, its draw, and which entries have stopped
//! waiting. Keeping a board current costs a few small reads a second, whatever the size of the crowd.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use hashlink::LruCache;

use crate::{
    domain::{FairDrop, RequestId},
    ledger::{self, Ledger},
};

const REFRESH_AFTER: Duration = Duration::from_millis(200);
/// With the time that an answer takes, a poll is then at most 2 s out of date.
const USE_FOR: Duration = Duration::from_millis(1500);
/// A board takes up to 5 bytes an entry. Past either bound, the least recently polled go.
const MAX_ENTRIES: i32 = 4_000_000;
const MAX_BOARDS: usize = 256;

pub(super) struct Board {
    pub drop: FairDrop,
    generation: i64,
    read_at: Instant,
    /// Both by an entry's number. A place of 0 is none.
    has_ended: Arc<Vec<bool>>,
    drawn_places: Option<Arc<[i32]>>,
}

impl Board {
    /// False for an entry that is newer than the board, too.
    pub fn is_waiting(&self, number: i32) -> bool {
        let has_ended = self.has_ended.get(number as usize) == Some(&true);
        self.drop.closed_at.is_none() && number <= self.drop.entries && !has_ended
    }

    pub fn drawn_place(&self, number: i32) -> Option<i32> {
        self.drawn_places.as_ref()?.get(number as usize).copied().filter(|place| *place > 0)
    }

    /// Reads only what has changed since `last`. None if there is no such drop.
    async fn read(
        ledger: &Ledger,
        id: &RequestId,
        generation: i64,
        last: Option<&Self>,
    ) -> ledger::Result<Option<Self>> {
        let read_at = Instant::now();
        let Some(drop) = ledger.drops(std::slice::from_ref(id)).await?.pop() else { return Ok(None) };
        let last = last.filter(|last| last.leads_to(&drop, generation));
        let size = drop.entries as usize + 1;

        let mut has_ended = last.map(|last| last.has_ended.clone()).unwrap_or_default();
        let seen = last.map_or(0, |last| last.drop.endings);
        if drop.endings > seen {
            let has_ended = Arc::make_mut(&mut has_ended);
            has_ended.resize(size, false);
            for number in ledger.ended_since(&drop, seen).await? {
                set(has_ended, number, true);
            }
        }

        let mut drawn_places = last.and_then(|last| last.drawn_places.clone());
        if drawn_places.is_none() && drop.opened_at.is_some() {
            let mut places = vec![0; size];
            for (first_place, numbers) in ledger.draw(drop.key).await? {
                (first_place..).zip(numbers).for_each(|(place, number)| set(&mut places, number, place));
            }
            drawn_places = Some(places.into());
        }
        Ok(Some(Self { drop, generation, read_at, has_ended, drawn_places }))
    }

    /// False if the drop was deleted and made again, or the ledger restored.
    fn leads_to(&self, drop: &FairDrop, generation: i64) -> bool {
        let is_same_drop = self.drop.key == drop.key && self.generation == generation;
        is_same_drop && self.drop.entries <= drop.entries && self.drop.endings <= drop.endings
    }
}

fn set<T>(by_number: &mut [T], number: i32, value: T) {
    if let Some(slot) = by_number.get_mut(number as usize) {
        *slot = value;
    }
}

#[derive(Default)]
struct Slot {
    board: Option<Arc<Board>>,
    /// A board that was read before this is not used.
    outdated_at: Option<Instant>,
    refreshing: Arc<tokio::sync::Mutex<()>>,
}

pub(in crate::inventory) struct Boards(Mutex<LruCache<RequestId, Slot>>);

impl Default for Boards {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MAX_BOARDS)))
    }
}

impl Boards {
    /// The caller who finds a board old refreshes it, and the others use it meanwhile. None if none is fresh enough.
    pub(super) async fn get(&self, ledger: &Ledger, id: &RequestId, generation: i64) -> Option<Arc<Board>> {
        let (last, usable, turn) = {
            let mut slots = self.slots();
            if !slots.contains_key(id) {
                slots.insert(id.clone(), Slot::default());
            }
            let slot = slots.get(id)?;
            let usable = slot.board.clone().filter(|board| Some(board.read_at) > slot.outdated_at);
            if usable.as_ref().is_some_and(|board| board.read_at.elapsed() < REFRESH_AFTER) {
                return usable;
            }
            (slot.board.clone(), usable, slot.refreshing.clone().try_lock_owned())
        };
        let mut board = usable;
        if let Ok(_turn) = turn
            && let Ok(fresh) = Board::read(ledger, id, generation, last.as_deref()).await
        {
            board = fresh.map(Arc::new);
            self.keep(id, board.clone());
        }
        board.filter(|board| board.read_at.elapsed() < USE_FOR)
    }

    /// So that whoever changed a drop through this process sees the change in their next poll.
    pub(super) fn outdate(&self, id: &RequestId) {
        if let Some(slot) = self.slots().peek_mut(id) {
            slot.outdated_at = Some(Instant::now());
        }
    }

    fn keep(&self, id: &RequestId, board: Option<Arc<Board>>) {
        let mut slots = self.slots();
        if let Some(slot) = slots.get_mut(id) {
            slot.board = board;
        }
        let entries = |slot: &Slot| slot.board.as_ref().map_or(0, |board| board.drop.entries);
        while slots.iter().map(|(_, slot)| entries(slot)).sum::<i32>() > MAX_ENTRIES {
            slots.remove_lru();
        }
    }

    fn slots(&self) -> MutexGuard<'_, LruCache<RequestId, Slot>> {
        self.0.lock().expect("never held across a panic")
    }
}
