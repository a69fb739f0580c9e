//! Grants and refuses shares.
//!
//! The larger a share, the more it must leave free. So as memory runs short the largest work is refused first, and
//! shoppers, whose requests are the smallest, go on.

use std::{
    ffi::c_long,
    sync::{LazyLock, Mutex, MutexGuard, PoisonError},
};

use mimalloc::sys::{mi_option_allow_thp, mi_option_purge_delay};
use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use super::{
    Use,
    limit::{MOST_BY_DEFAULT, shareable},
    uses::USES,
};

pub(super) static BUDGET: LazyLock<Budget> = LazyLock::new(|| Budget::new(shareable(MOST_BY_DEFAULT)));

/// One large page can leave tens of megabytes behind.
const LEAST_TO_KEEP_FREED_MEMORY: usize = 128 << 20;

/// Why a share was refused. Its message is for the caller.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum NoRoom {
    /// Other work has the memory.
    #[error("{0}")]
    ForNow(&'static str),
    /// It would not fit even if nothing else were running.
    #[error(
        "This needs more memory than EARMARK_MEMORY allows any one request, which is {} MiB, so this attempt did nothing. \
         Raise EARMARK_MEMORY, or split the work if it can be split.",
        .largest_share >> 20
    )]
    Ever { largest_share: usize },
}

pub(super) struct Budget {
    accounts: Mutex<Accounts>,
    /// For each use, a permit for each share that it may have at once.
    places: [Semaphore; USES.len()],
    given_back: Notify,
}

struct Accounts {
    total: usize,
    by_use: [usize; USES.len()],
    usual_purge_delay: c_long,
}

impl Accounts {
    fn used(&self) -> usize {
        self.by_use.iter().sum()
    }

    /// The largest share is below its ceiling, so that open connections and webhooks cannot keep it out for ever.
    fn largest_share(&self) -> usize {
        self.total / 5 * 3
    }

    fn refuse_if_it_can_never_fit(&self, bytes: usize) -> Result<(), NoRoom> {
        let largest_share = self.largest_share();
        if bytes > largest_share { Err(NoRoom::Ever { largest_share }) } else { Ok(()) }
    }

    fn set(&mut self, purpose: Use, bytes: usize) {
        self.by_use[purpose as usize] = bytes;
        // The allocator keeps freed memory for a while, which is quicker. Under large work that can be twice what is in use.
        let may_keep_freed_memory = self.used() <= self.total / 3 && self.total >= LEAST_TO_KEEP_FREED_MEMORY;
        let delay = if may_keep_freed_memory { self.usual_purge_delay } else { 0 };
        mimalloc::option_set(mi_option_purge_delay, delay);
    }
}

/// A huge page is given back only when all of its 2 MiB are free, which keeps about 40 MiB more resident under load.
fn do_without_huge_pages() {
    mimalloc::option_set(mi_option_allow_thp, 0);
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_thp_disable(true).ok();
}

/// How much of the budget may be in use once a share of this size has been granted.
fn ceiling(total: usize, share: usize) -> usize {
    total - share.saturating_mul(256).min(total / 4)
}

impl Budget {
    fn new(total: usize) -> Self {
        Self {
            accounts: Mutex::new(Accounts {
                total,
                by_use: [0; USES.len()],
                usual_purge_delay: mimalloc::option_get(mi_option_purge_delay),
            }),
            places: USES.map(|purpose| Semaphore::new(purpose.limits().at_once)),
            given_back: Notify::new(),
        }
    }

    pub fn set_total(&self, total: usize) {
        self.accounts().total = total;
        if total < LEAST_TO_KEEP_FREED_MEMORY {
            do_without_huge_pages();
        }
    }

    pub fn largest_share(&self) -> usize {
        self.accounts().largest_share()
    }

    pub fn is_short(&self) -> bool {
        let accounts = self.accounts();
        accounts.used() > ceiling(accounts.total, usize::MAX)
    }

    pub fn take(&'static self, purpose: Use, bytes: usize) -> Result<Share, NoRoom> {
        self.accounts().refuse_if_it_can_never_fit(bytes)?;
        let place = self.places[purpose as usize].try_acquire().map_err(|_| purpose.is_full())?;
        let mut share = Share { budget: self, purpose, bytes: 0, _place: place };
        share.grow_to(bytes).map(|()| share)
    }

    pub async fn wait_for(&'static self, purpose: Use, bytes: usize) -> Result<Share, NoRoom> {
        self.accounts().refuse_if_it_can_never_fit(bytes)?;
        let wait = async {
            let place = self.places[purpose as usize].acquire().await.expect("it is never closed");
            let mut share = Share { budget: self, purpose, bytes: 0, _place: place };
            loop {
                let given_back = self.given_back.notified();
                if share.grow_to(bytes).is_ok() {
                    return share;
                }
                given_back.await;
            }
        };
        tokio::time::timeout(purpose.limits().longest_wait, wait).await.map_err(|_| purpose.is_full())
    }

    fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Use {
    fn is_full(self) -> NoRoom {
        NoRoom::ForNow(self.limits().when_full)
    }
}

/// One piece of work has one share, which it grows as it learns its size. Two could each fit, and never both.
pub struct Share {
    budget: &'static Budget,
    purpose: Use,
    bytes: usize,
    _place: SemaphorePermit<'static>,
}

impl Share {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Never waits. After a refusal the share is as it was.
    pub fn grow_to(&mut self, bytes: usize) -> Result<(), NoRoom> {
        let Some(more) = bytes.checked_sub(self.bytes).filter(|more| *more > 0) else { return Ok(()) };
        let mut accounts = self.budget.accounts();
        accounts.refuse_if_it_can_never_fit(bytes)?;
        let (of_its_use, parts) = (accounts.by_use[self.purpose as usize], self.purpose.limits().one_part_in);
        // Within its use's part it leaves three times its size, which is room for smaller shares of that use.
        let fits_its_use =
            parts == 1 || of_its_use == self.bytes || of_its_use + more + 3 * bytes <= accounts.total / parts;
        if !fits_its_use || accounts.used() + more > ceiling(accounts.total, bytes) {
            return Err(self.purpose.is_full());
        }
        accounts.set(self.purpose, of_its_use + more);
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut accounts = self.budget.accounts();
        let of_its_use = accounts.by_use[self.purpose as usize];
        accounts.set(self.purpose, of_its_use - self.bytes);
        drop(accounts);
        self.budget.given_back.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    fn budget(mib: usize) -> &'static Budget {
        Box::leak(Box::new(Budget::new(mib * MIB)))
    }

    fn all_of(budget: &'static Budget, purpose: Use, bytes: usize) -> Vec<Share> {
        std::iter::from_fn(|| budget.take(purpose, bytes).ok()).collect()
    }

    #[test]
    fn each_use_is_listed_at_its_number() {
        assert!(USES.iter().enumerate().all(|(number, purpose)| *purpose as usize == number));
    }

    #[test]
    fn the_largest_work_is_refused_first_and_shares_come_back() {
        let budget = budget(800);
        let mut shares = [250 * MIB, 5 * MIB, MIB / 4, MIB / 16].map(|bytes| all_of(budget, Use::Connection, bytes));
        assert_eq!(shares.each_ref().map(Vec::len), [2, 20, 544, 768]);
        assert_eq!(shares[3][0].grow_to(MIB), Err(Use::Connection.is_full()));
        assert!(budget.take(Use::Connection, MIB / 32).is_ok() && budget.is_short());
        drop(shares);
        assert_eq!(budget.accounts().used(), 0);
    }

    #[test]
    fn a_flood_of_one_use_leaves_room_for_its_small_shares_and_for_other_uses() {
        let budget = budget(800);
        let large = all_of(budget, Use::Body, 5 * MIB);
        assert_eq!(large.len(), 23);
        assert!(budget.take(Use::Body, MIB / 32).is_ok() && budget.take(Use::Import, 400 * MIB).is_ok());
        drop(large);
        assert_eq!(all_of(budget, Use::Body, 300 * MIB).len(), 1, "one that is alone may be larger than its part");
        assert_eq!(all_of(budget, Use::Import, MIB).len(), 2);
    }

    #[test]
    fn what_is_not_refused_for_ever_fits_beside_connections_and_webhooks_that_hang() {
        let budget = budget(1000);
        let _connections = Vec::from_iter((0..100).map(|_| budget.take(Use::Connection, MIB / 16).unwrap()));
        let _webhooks = all_of(budget, Use::WebhookBacklog, MIB);
        let mut share = budget.take(Use::Import, MIB).unwrap();
        let never = Err(NoRoom::Ever { largest_share: 600 * MIB });
        assert_eq!([601, 600, 1].map(|size| share.grow_to(size * MIB)), [never, Ok(()), Ok(())]);
        assert_eq!(share.bytes(), 600 * MIB);
    }

    #[tokio::test(start_paused = true)]
    async fn a_wait_ends_when_memory_is_given_back_or_its_time_is_up() {
        let budget = budget(1000);
        let import = budget.take(Use::Import, 600 * MIB).unwrap();
        assert_eq!(budget.wait_for(Use::Page, 200 * MIB).await.err(), Some(Use::Page.is_full()));
        let (page, ()) = tokio::join!(budget.wait_for(Use::Page, 200 * MIB), async { drop(import) });
        assert_eq!(page.unwrap().bytes(), 200 * MIB);
    }
}
