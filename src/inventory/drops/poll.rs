//! The polling of an entry. Redis has what never changes about a waiting entry, and the process's board has the rest, so
//! a poll asks nothing of Postgres. Whatever those two cannot vouch for is read from the ledger.

use serde::{Deserialize, Serialize};

use super::board::Board;
use crate::{
    domain::{EntryLine, EntryState, EntryView, RequestId, Text, Timestamp, to_json},
    inventory::{Inventory, Result},
};

/// A waiting entry in Redis: its drop's key, its number, customer and line, its place if it came late, and its time.
#[derive(Serialize, Deserialize)]
struct Waiting(i64, i32, Text, EntryLine, Option<i32>, i64);

impl Inventory {
    pub async fn entry(&self, drop: &RequestId, id: &RequestId) -> Result<Option<EntryView>> {
        if let Some(entry) = self.waiting_entry(drop, id).await {
            return Ok(Some(entry));
        }
        let entry = self.exact_entries.read(&self.ledger, drop, id).await?;
        Ok(entry.inspect(|entry| self.remember_if_waiting(entry)))
    }

    async fn waiting_entry(&self, drop: &RequestId, id: &RequestId) -> Option<EntryView> {
        let stored = self.gate.waiting_entry(id).await.ok()??;
        let waiting = serde_json::from_slice(&stored).ok()?;
        let board = self.boards.get(&self.ledger, drop, self.gate.keys().generation).await?;
        on_board(id, waiting, &board)
    }

    pub(super) fn remember_if_waiting(&self, entry: &EntryView) {
        // Until the draw is published, a late entry's place is not shown, and so is not known here.
        let is_whole = entry.in_draw || entry.place.is_some();
        if entry.state == EntryState::Waiting && is_whole && self.gate.is_in_use() {
            let EntryView { drop_key, number, customer, lines, place, in_draw, created_at, .. } = entry;
            let late_place = place.filter(|_| !in_draw);
            let waiting =
                Waiting(*drop_key, *number, customer.clone(), lines[0].clone(), late_place, created_at.micros());
            self.gate.remember_entry(&entry.id, to_json(&waiting));
        }
    }
}

fn on_board(id: &RequestId, waiting: Waiting, board: &Board) -> Option<EntryView> {
    let Waiting(drop_key, number, customer, line, late_place, created_at) = waiting;
    let drop = &board.drop;
    if drop_key != drop.key || !board.is_waiting(number) {
        return None;
    }
    let place = match drop.opened_at {
        Some(_) => Some(late_place.or(board.drawn_place(number))?),
        None => None,
    };
    Some(EntryView {
        id: id.clone(),
        drop: drop.id.clone(),
        state: EntryState::Waiting,
        customer,
        place,
        serving: drop.serving(&line.sku),
        lines: vec![line],
        in_draw: late_place.is_none(),
        created_at: Timestamp::from_micros(created_at),
        drop_key,
        number,
    })
}
