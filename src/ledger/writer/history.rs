//! Gives a batch the history that its late reports and reversals replay, as far as its role has room for that.

use sqlx::PgConnection;

use super::{
    Role,
    decide::concerned,
    lock::{Loaded, Plan},
};
use crate::{
    domain::{Book, Command, MAX_LATER_REPORTS, Sku},
    ledger::histories::{self, Since},
};

/// How much of what a batch asked for it has.
#[derive(Default)]
pub(super) struct HistoryRead {
    since: Since,
    /// In rows.
    pub size: usize,
    /// The batch asked for more than its role reads at once.
    pub is_partial: bool,
    /// The place in the batch of a command that asked for more than any may.
    pub too_far_back: Option<usize>,
}

impl HistoryRead {
    /// `skus` are those that the command concerns.
    pub fn covers(&self, book: &Book, command: &Command, skus: &[Sku]) -> bool {
        let has_all_from = |time| skus.iter().all(|sku| self.since.get(sku).is_some_and(|since| *since <= time));
        book.replays_from(command).is_none_or(has_all_from)
    }
}

/// If all of it is too much, the small writer reads none, and the others read that of the first command which needs any.
pub(super) async fn read(
    connection: &mut PgConnection,
    plan: &Plan<'_>,
    role: &Role,
    Loaded { book, history, .. }: &mut Loaded,
) -> sqlx::Result<()> {
    let late = Vec::from_iter(plan.commands().enumerate().filter(|(_, it)| book.replays_from(it).is_some()));
    let Some(&(place, first)) = late.first() else { return Ok(()) };
    let mut since = wanted_by(book, late.iter().map(|(_, command)| *command));
    let mut size = histories::size(connection, &since, role.history_rows).await?;
    history.is_partial = size > role.history_rows;
    if history.is_partial && role.hands_on_long_histories() {
        return Ok(());
    }
    if history.is_partial && late.len() > 1 {
        since = wanted_by(book, [first]);
        size = histories::size(connection, &since, MAX_LATER_REPORTS).await?;
    }
    if size > MAX_LATER_REPORTS && !first.is_exempt_from_replay_limit() {
        history.too_far_back = Some(place);
        return Ok(());
    }
    // An import's part is halved instead.
    if size > MAX_LATER_REPORTS && first.is_of_import() && since.len() > 1 {
        return Ok(());
    }
    if size > 0 {
        book.history = histories::read(connection, &since).await?;
    }
    (history.since, history.size) = (since, size as usize);
    Ok(())
}

fn wanted_by<'a>(book: &Book, commands: impl IntoIterator<Item = &'a Command>) -> Since {
    let mut since = Since::new();
    for (command, time) in commands.into_iter().filter_map(|it| Some((it, book.replays_from(it)?))) {
        for sku in concerned(book, command) {
            since.entry(sku).and_modify(|earliest| *earliest = time.min(*earliest)).or_insert(time);
        }
    }
    since
}
