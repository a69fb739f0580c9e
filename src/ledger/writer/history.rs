//! Gives a batch the history that its late reports and reversals replay, as far as its role has room for that.

use sqlx::PgConnection;

use super::{
    Role,
    decide::concerned,
    lock::{Loaded, Plan},
};
use crate::{
    domain::{Book, Command, MAX_LATER_REPORTS, Sku},
    ledger::{
        error::undecoded,
        histories::{self, Since},
    },
    memory::{Share, Use},
};

/// More than this takes a share of the memory budget. A part of an import is halved until it has no more, or has one SKU.
pub(super) const ROWS_WITHOUT_A_SHARE: i64 = 20_000;
/// Its movement, and its place in both replays.
const MEMORY_PER_ROW: usize = 400;

/// How much of what a batch asked for it has.
#[derive(Default)]
pub(super) struct HistoryRead {
    since: Since,
    /// In rows.
    pub size: usize,
    /// The batch asked for more than its role reads at once.
    is_partial: bool,
    /// The place in the batch of a command that asked for more than any may.
    pub too_far_back: Option<usize>,
    _share: Option<Share>,
}

impl HistoryRead {
    /// Whether it read nothing because there was too much, so that the work must be handed on or halved.
    pub fn was_declined(&self) -> bool {
        self.is_partial && self.since.is_empty() && self.too_far_back.is_none()
    }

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
    if history.is_partial {
        let will_be_halved = first.is_of_import() && since.len() > 1;
        if role.hands_on_long_histories || will_be_halved {
            return Ok(());
        }
        let most = if first.is_exempt_from_replay_limit() { i64::from(i32::MAX) } else { MAX_LATER_REPORTS };
        since = wanted_by(book, [first]);
        size = histories::size(connection, &since, most).await?;
        if size > most {
            history.too_far_back = Some(place);
            return Ok(());
        }
    }
    if size > ROWS_WITHOUT_A_SHARE {
        history._share = Some(Use::Batch.take(size as usize * MEMORY_PER_ROW).map_err(undecoded)?);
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
