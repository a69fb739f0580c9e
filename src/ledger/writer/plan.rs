//! Step 1: which rows a batch needs, as far as its commands and the writer's memory tell.

use std::collections::BTreeSet;

use super::{Way, memory::Memory};
use crate::domain::{Allowance, Command, ReceiptPath, Request, RequestId, Sku};

pub(super) struct Plan<'a> {
    pub requests: &'a [&'a Request],
    /// A read adds those of the reservations that it finds.
    pub skus: BTreeSet<Sku>,
    pub reservations: Vec<&'a RequestId>,
    pub receipts: Vec<ReceiptPath>,
    /// The SKUs whose overdue holds are to be released first.
    pub sweep: Vec<Sku>,
    pub least_way: Way,
}

impl<'a> Plan<'a> {
    /// `short` are the SKUs that were short in the last batch, and so are likely to be again.
    pub fn new(requests: &'a [&'a Request], memory: &Memory, short: &BTreeSet<Sku>) -> Self {
        let commands = || requests.iter().map(|request| &request.command);
        let reservations = Vec::from_iter(commands().filter_map(Command::reservation));
        let mut skus: BTreeSet<Sku> = commands().flat_map(Command::skus).cloned().collect();
        for (hold, _) in reservations.iter().filter_map(|id| memory.hold(id)) {
            skus.extend(hold.allocated().iter().map(|allocation| allocation.sku.clone()));
        }

        let least_way = requests.iter().map(|request| least_way(request, memory)).max().unwrap_or(Way::Memory);
        // A shipment's SKUs are not known until its order is read.
        let has_unknown_skus = least_way > Way::Memory && !reservations.is_empty();
        let sweep = Vec::from_iter(short.iter().filter(|sku| has_unknown_skus || skus.contains(sku)).cloned());
        Self {
            requests,
            least_way: least_way.max(if sweep.is_empty() { Way::Memory } else { Way::Read }),
            receipts: commands().filter_map(Command::receipt).collect(),
            skus,
            reservations,
            sweep,
        }
    }

    /// For rows alone, with nothing to decide.
    pub fn of_skus(skus: BTreeSet<Sku>) -> Self {
        let (reservations, receipts, sweep) = Default::default();
        Self { requests: &[], skus, reservations, receipts, sweep, least_way: Way::Read }
    }

    pub fn commands(&self) -> impl Iterator<Item = &'a Command> + use<'a> {
        self.requests.iter().map(|request| &request.command)
    }

    pub fn may_create(&self) -> Vec<&'a Sku> {
        let creators = self.commands().filter(|it| matches!(it, Command::Adjust { .. } | Command::SetItem { .. }));
        creators.flat_map(Command::skus).collect()
    }
}

fn least_way(request: &Request, memory: &Memory) -> Way {
    match &request.command {
        // With no ticket it is most likely a replay or a refusal.
        Command::Reserve { .. } if request.allowance == Allowance::Any => Way::Memory,
        Command::Confirm { id, .. } | Command::Cancel { id } if memory.hold(id).is_some() => Way::Memory,
        // These rest on rows that no SKU's revision vouches for.
        Command::SetItem { .. } | Command::SetLimit { .. } | Command::DeleteLimit { .. } => Way::Locked,
        Command::Adjust { request, .. } if request.as_of.is_some() => Way::Locked,
        // Whatever moves goods is among these, since counts go by its time and only a read has the true one.
        _ => Way::Read,
    }
}
