//! An import's one share of the memory budget, which grows as the import learns its size.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Error, Inventory, Result};
use crate::{
    domain::{RequestId, Rights},
    ledger::{ImportProgress, memory_for_one_part},
    memory::{Share, Use},
    stock_file::Size,
};

/// Its plan, its line, its snapshot and its part of the receipt and the answer, apart from its SKU's text.
const MEMORY_PER_ROW: usize = 1 << 10;
/// A SKU's text is in the plan, in the receipt on its way to Postgres, and in the answer.
const COPIES_OF_A_SKU: usize = 6;

/// An import from before its file is received until it is answered.
pub struct RunningImport {
    pub(super) progress: Arc<ImportProgress>,
    pub(super) share: Share,
    pub(super) caller_left: CancellationToken,
    /// For the file, and the text that it is decoded to.
    for_file: usize,
}

impl Inventory {
    pub fn begin_import(&self, id: &RequestId, rights: &Rights) -> Result<RunningImport> {
        let share = Use::Import.take(0)?;
        let progress = self.imports.add(id, rights);
        Ok(RunningImport { progress, share, caller_left: CancellationToken::new(), for_file: 0 })
    }
}

impl RunningImport {
    pub fn make_room_for_file(&mut self, bytes: usize) -> Result<()> {
        self.for_file = 2 * bytes;
        Ok(self.share.grow_to(self.for_file)?)
    }

    /// For while the file is in memory. Fails if there is no room, or nobody is waiting any more.
    pub(super) fn make_room_to_read(&mut self, size: Size) -> Result<()> {
        self.make_room(self.for_file + size.reader_memory + size.rows * MEMORY_PER_ROW / 2)
    }

    /// For once the file has been dropped.
    pub(super) fn make_room_to_write(&mut self, rows: usize, sku_bytes: usize, locations: usize) -> Result<()> {
        self.make_room(rows * MEMORY_PER_ROW + sku_bytes * COPIES_OF_A_SKU + memory_for_one_part(rows, locations))
    }

    fn make_room(&mut self, bytes: usize) -> Result<()> {
        if self.caller_left.is_cancelled() {
            return Err(Error::CallerLeft);
        }
        Ok(self.share.grow_to(bytes)?)
    }
}
