//! Step 2: applies the rules to each request in turn, as far as the locks and the room in the batch allow.

use std::{
    collections::HashSet,
    panic::{AssertUnwindSafe, catch_unwind},
};

use super::{Committed, Role, Step, Task, lock::Loaded};
use crate::domain::{Book, Command, EventLevels, FairDrop, Need, Sku, Stock};

/// Listing this many levels in an event is about as much work as a line.
const LEVELS_PER_LINE: usize = 8;
/// A replay counts as a line for each so many rows, which keeps a batch of them to a fraction of a second.
const HISTORY_ROWS_PER_LINE: usize = 2000;

/// `released` are the SKUs whose overdue holds were read.
pub(super) fn all(
    loaded: &mut Loaded,
    tasks: &mut [&mut Task],
    released: HashSet<Sku>,
    role: &Role,
    listed: EventLevels,
) -> sqlx::Result<Vec<Step>> {
    let decide = AssertUnwindSafe(|| {
        let mut batch = Batch { loaded, role, listed, lines: 0, if_unreleased: Unreleased::NotTried };
        batch.release_overdue(released);
        let steps = Vec::from_iter(tasks.iter_mut().enumerate().map(|(place, task)| batch.decide(place, task)));
        batch.close(steps)
    });
    // A rule that asserts on a damaged row must cost only the request that touched it.
    catch_unwind(decide).map_err(|_| sqlx::Error::Decode("a rule's assertion failed".into()))
}

/// Why a SKU may still have overdue holds.
enum Unreleased {
    NotTried,
    MoreLeft,
    Busy,
}

struct Batch<'a> {
    loaded: &'a mut Loaded,
    role: &'a Role,
    listed: EventLevels,
    /// The work that its requests have made so far.
    lines: usize,
    if_unreleased: Unreleased,
}

impl Batch<'_> {
    /// Releases the overdue holds that were read, and tells the book which SKUs may have others.
    fn release_overdue(&mut self, mut released: HashSet<Sku>) {
        let Loaded { book, overdue, overdue_skus, has_more_overdue, busy, .. } = &mut *self.loaded;
        for id in overdue.iter() {
            let Some(hold) = book.reservations.get(id).cloned() else { continue };
            let source = hold.choice.draw_from.as_ref().and_then(|id| book.reservations.get(id)).cloned();
            let skus = Vec::from_iter(source.iter().chain([&hold]).flat_map(|it| it.skus()));
            if skus.iter().all(|sku| book.stock.contains_key(sku)) {
                book.expire_if_overdue(id);
                self.if_unreleased = Unreleased::MoreLeft;
            } else {
                released.retain(|sku| !skus.contains(&sku));
                if skus.iter().any(|sku| busy.contains(sku)) {
                    self.if_unreleased = Unreleased::Busy;
                }
            }
        }
        let may_have_overdue = |stock: &&Stock| {
            overdue_skus.as_ref().is_none_or(|skus| skus.contains(&stock.sku))
                && (*has_more_overdue || !released.contains(&stock.sku))
                && stock.levels.iter().any(|level| level.held > 0)
        };
        book.may_have_overdue = book.stock.values().filter(may_have_overdue).map(|it| it.sku.clone()).collect();
    }

    /// Gives the SKUs that it concerns too.
    fn decide(&mut self, place: usize, task: &mut Task) -> (Step, Vec<Sku>) {
        self.loaded.book.is_too_far_back = self.loaded.history.too_far_back == Some(place);
        task.batches += 1;
        self.loaded.book.prepare_queues_for(&task.request.command);
        let skus = concerned(&self.loaded.book, &task.request.command);
        (self.unless_put_off(task, &skus).unwrap_or_else(|| self.apply(task, &skus)), skus)
    }

    fn unless_put_off(&self, task: &mut Task, skus: &[Sku]) -> Option<Step> {
        let Loaded { book, oversized, busy, unknown, history, .. } = &*self.loaded;
        let oversized = task.request.command.reservation().and_then(|id| oversized.get(id));
        if oversized.is_some() || skus.len() > self.role.request_lines {
            return Some(Step::Large(oversized.copied().unwrap_or(skus.len())));
        }
        if skus.iter().any(|sku| busy.contains(sku)) {
            return Some(Step::Busy);
        }
        let lacks_history = !book.is_too_far_back && !history.covers(book, &task.request.command, skus);
        if lacks_history && history.was_declined() {
            return Some(Step::Large(skus.len()));
        }
        let is_ready = |sku| book.stock.get(sku).map_or_else(|| unknown.contains(sku), |it| !it.has_stale_queue());
        if self.lines >= self.role.batch_lines || lacks_history || !skus.iter().all(is_ready) {
            task.also_lock = skus.to_vec();
            return Some(Step::Again);
        }
        None
    }

    fn apply(&mut self, task: &mut Task, skus: &[Sku]) -> Step {
        let book = &mut self.loaded.book;
        self.lines += skus.len();
        if book.replays_from(&task.request.command).is_some() {
            self.lines += self.loaded.history.size / HISTORY_ROWS_PER_LINE;
        }
        if task.request.command.is_dry_run() {
            // It copies the book.
            self.lines += book.stock.len() + book.reservations.values().count();
        }
        if self.listed == EventLevels::All {
            let untouched = skus.iter().filter_map(|sku| book.stock.get(sku));
            let wide = untouched.filter(|it| it.levels.len() >= LEVELS_PER_LINE && !book.touched.contains_key(&it.sku));
            self.lines += wide.map(|stock| stock.levels.len() / LEVELS_PER_LINE).sum::<usize>();
        }
        match book.apply(&task.request) {
            Err(Need::Release(short)) => {
                task.also_lock = skus.to_vec();
                // It keeps those of earlier rounds, or two SKUs could take turns at being unreleased.
                task.release.extend(short);
                task.release.sort();
                task.release.dedup();
                match self.if_unreleased {
                    Unreleased::NotTried => Step::Again,
                    Unreleased::MoreLeft => Step::Releasing,
                    Unreleased::Busy => Step::Busy,
                }
            }
            outcome => Step::Decided(Committed {
                outcome,
                snapshots: Vec::new(),
                changed_snapshots: false,
                batches: task.batches,
            }),
        }
    }

    /// Gives each request its snapshots as the whole batch leaves them.
    fn close(self, steps: Vec<(Step, Vec<Sku>)>) -> Vec<Step> {
        let book = &mut self.loaded.book;
        book.close(self.listed);
        let with_snapshots = |(mut step, skus): (Step, Vec<Sku>)| {
            if let Step::Decided(committed) = &mut step {
                committed.snapshots = skus.iter().map(|sku| book.snapshot(sku)).collect();
                committed.changed_snapshots = committed.snapshots.iter().any(|now| book.changes(now));
            }
            step
        };
        steps.into_iter().map(with_snapshots).collect()
    }
}

/// The SKUs that a command names with their components, and those of the rows that it refers to.
pub(super) fn concerned(book: &Book, command: &Command) -> Vec<Sku> {
    let mut skus = command.skus();
    let kits = skus.iter().filter_map(|sku| book.stock.get(*sku));
    skus.extend(Vec::from_iter(kits.flat_map(|kit| &kit.terms.components).map(|part| &part.sku)));
    if let Some(reservation) = command.reservation().and_then(|id| book.reservations.get(id)) {
        skus.extend(reservation.skus());
        // A late confirm asks whether its kits are still for sale.
        let is_late = matches!(command, Command::Confirm { confirmation, .. } if confirmation.reacquire);
        skus.extend(reservation.choice.kits.iter().filter(|_| is_late).map(|kit| &kit.sku));
    }
    if let Some(source) = book.drawn_on_by(command).and_then(|id| book.reservations.get(id)) {
        skus.extend(source.skus());
    }
    if let Some(original) = command.original().and_then(|original| book.receipts.get(&original.path())) {
        skus.extend(original.adjustment.iter().flat_map(|adjustment| &adjustment.lines).map(|line| &line.sku));
    }
    if let Some(order) = command.reservation().and_then(|id| book.orders.get(id)) {
        skus.extend(order.lines.iter().map(|line| &line.sku));
        skus.extend(order.choice.kits.iter().flat_map(|kit| &kit.components).map(|part| &part.sku));
    }
    if let Some(inbound) = command.inbound().and_then(|id| book.inbounds.get(id)) {
        skus.extend(inbound.lines.iter().map(|line| &line.sku));
    }
    if let Some(Some(limit)) = command.limit().and_then(|id| book.limits.get(id)) {
        skus.extend(&limit.skus);
    }
    if let Some((id, _)) = command.drop_action().filter(|(_, action)| action.may_change_terms()) {
        skus.extend(book.drops.get(id).into_iter().flat_map(FairDrop::skus));
    }
    skus.sort();
    skus.dedup();
    skus.into_iter().cloned().collect()
}
