//! Step 1: which rows a batch needs, as far as its commands and the writer's memory tell.

use std::collections::BTreeSet;

use super::{Way, memory::Memory};
use crate::domain::{Allowance, Command, DropAction, ReceiptPath, Request, RequestId, Sku};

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
        Self::with_skus(requests, memory, short, &BTreeSet::new())
    }

    /// `further` are SKUs that an earlier read has shown the batch to need.
    pub fn with_skus(
        requests: &'a [&'a Request],
        memory: &Memory,
        short: &BTreeSet<Sku>,
        further: &BTreeSet<Sku>,
    ) -> Self {
        let commands = || requests.iter().map(|request| &request.command);
        let reservations = Vec::from_iter(commands().filter_map(Command::reservation));
        let mut skus: BTreeSet<Sku> = further.clone();
        skus.extend(commands().flat_map(Command::skus).cloned());
        for (hold, _) in reservations.iter().filter_map(|id| memory.hold(id)) {
            skus.extend(hold.allocated().iter().map(|allocation| allocation.sku.clone()));
        }

        let kits = skus.iter().filter_map(|sku| memory.stock(sku));
        skus.extend(Vec::from_iter(kits.flat_map(|(kit, _)| &kit.terms.components).map(|part| part.sku.clone())));

        let least_way = requests.iter().map(|request| least_way(request, memory)).max().unwrap_or(Way::Memory);
        // A shipment's SKUs are not known until its order is read.
        let has_unknown_skus = least_way > Way::Memory && !reservations.is_empty();
        let mut sweep = Vec::from_iter(short.iter().filter(|sku| has_unknown_skus || skus.contains(sku)).cloned());
        sweep.extend(commands().filter_map(served_sku).cloned());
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
        let may_create =
            |it: &&Command| matches!(it, Command::Adjust { .. } | Command::Inbound { .. }) || it.item().is_some();
        let creators = self.commands().filter(may_create);
        creators.flat_map(Command::skus).collect()
    }
}

fn served_sku(command: &Command) -> Option<&Sku> {
    match command {
        Command::Drop { action: DropAction::Serve { sku, .. }, .. } => Some(sku),
        _ => None,
    }
}

fn least_way(request: &Request, memory: &Memory) -> Way {
    match &request.command {
        // With no ticket it is most likely a replay or a refusal.
        Command::Reserve { .. } if !matches!(request.allowance, Allowance::UpTo(_)) => Way::Memory,
        Command::Confirm { id, .. } | Command::Cancel { id } if memory.hold(id).is_some() => Way::Memory,
        // These rest on rows that no SKU's revision vouches for.
        command if command.item().is_some() || command.limit().is_some() || command.inbound().is_some() => Way::Locked,
        command if command.shipped_at().is_some() => Way::Locked,
        Command::Drop { .. } => Way::Locked,
        Command::Adjust { request, .. } if request.as_of.is_some() => Way::Locked,
        // Whatever moves goods is among these, since counts go by its time and only a read has the true one.
        _ => Way::Read,
    }
}
