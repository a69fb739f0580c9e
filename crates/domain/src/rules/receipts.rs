//! A named write runs the first time that it is seen, and has the same outcome ever after.

use super::*;

impl Book {
    pub(super) fn once(&mut self, command: &Command, rule: impl FnOnce(&mut Self) -> Ruling) -> Result<Outcome, Need> {
        if let Some(outcome) = self.earlier_outcome(command) {
            return Ok(outcome);
        }
        let outcome = first_outcome(rule(self))?;
        self.keep_outcome(command, &outcome.result, RowErrors::default());
        Ok(outcome)
    }

    /// None if the command's name has not been used.
    pub fn earlier_outcome(&self, command: &Command) -> Option<Outcome> {
        let receipt = self.receipts.get(&command.receipt()?)?;
        if receipt.fingerprint != self.fingerprint(command) {
            return Some(Err(Refusal::RequestIdConflict).into());
        }
        Some(Outcome::replay(match (&receipt.refusal, command) {
            (Some(refusal), _) => Err(refusal.clone()),
            (None, Command::Inbound { id, .. }) => self.inbound(id).map(Resource::Inbound),
            (None, Command::Fulfil { id, .. } | Command::ChangeOrder { id, .. }) => self.order(id).map(Resource::Order),
            (None, Command::Change { id, .. }) => self.reservation(id).map(Resource::Reservation),
            (None, Command::Reverse { original, .. }) => self.shown_reversal(original, receipt.effect.as_deref()),
            (None, _) => receipt.shown_adjustment().map(Resource::Adjustment).ok_or(Refusal::NotFound),
        }))
    }

    /// With the rows for which an import was refused.
    pub fn earlier_outcome_with_rows(&self, command: &Command) -> Option<(Outcome, RowErrors)> {
        let outcome = self.earlier_outcome(command)?;
        let receipt = self.receipts.get(&command.receipt()?).filter(|_| outcome.replayed);
        Some((outcome, receipt.map(|receipt| receipt.row_errors.clone()).unwrap_or_default()))
    }

    pub fn keep_outcome(&mut self, command: &Command, result: &Decision, row_errors: RowErrors) {
        let (refusal, adjustment) = match result {
            Err(refusal) if !refusal.is_final() || self.is_about_a_stores_early_cancel(command) => return,
            Err(refusal) => (Some(refusal.clone()), None),
            Ok(Resource::Adjustment(adjustment)) => (None, Some(adjustment.clone())),
            Ok(_) => (None, None),
        };
        let path = command.receipt().expect("only named writes come here");
        // An import is only counts, and those have rows of their own.
        let effect = match (command, &adjustment) {
            (Command::Adjust { request, is_import: true, .. }, Some(_)) => Some(self.effect_at(request.as_of)),
            _ => self.effect.take().filter(|_| refusal.is_none()),
        };
        let refused_for = self.caller.rights.locations().filter(|_| refusal.is_some()).unwrap_or_default().to_vec();
        let settled_finds = std::mem::take(&mut self.settled_finds);
        let effect = effect.map(|effect| Effect { settled_finds, ..effect }.into());
        let receipt =
            Receipt { refusal, refused_for, row_errors, adjustment, effect, ..Receipt::new(self.fingerprint(command)) };
        self.receipts.put(&path, receipt);
    }

    /// Another key may yet begin a hold under such an ID. A stored refusal would use up one of that hold's change IDs.
    fn is_about_a_stores_early_cancel(&self, command: &Command) -> bool {
        command
            .reservation()
            .and_then(|id| self.reservations.get(id))
            .is_some_and(|it| it.is_cancelled_only_for_stores())
    }

    fn fingerprint(&self, command: &Command) -> Fingerprint {
        let rights = &self.caller.rights;
        let of_request = fingerprint(command, rights);
        // A write is undone once, whichever key asks.
        if command.original().is_some() { of_request } else { rights.fingerprint(of_request) }
    }
}

fn fingerprint(command: &Command, rights: &Rights) -> Fingerprint {
    match command {
        Command::Change { change, .. } if change.lines.is_some() => {
            Fingerprint::of(&HoldChange { locations: rights.locations_or_own(&change.locations), ..change.clone() })
        }
        Command::Change { change, .. } => Fingerprint::of(change),
        // Saying the default aloud does not make a request different.
        Command::Fulfil { portion, .. } => {
            let units = (&portion.lines, portion.all, portion.restock != Some(false));
            match (portion.occurred_at(), &portion.reason) {
                (None, None) => Fingerprint::of(&units),
                (Some(time), None) => Fingerprint::of(&(units, time)),
                (time, reason) => Fingerprint::of(&(units, time, reason)),
            }
        }
        Command::ChangeOrder { change, .. } => {
            Fingerprint::of(&OrderChange { locations: rights.locations_or_own(&change.locations), ..change.clone() })
        }
        Command::Inbound { step, .. } => match &**step {
            InboundStep::Create(request) => Fingerprint::of(request),
            InboundStep::Receive(_, arrival) => Fingerprint::of(arrival),
            InboundStep::Change(_, change) => Fingerprint::of(change),
        },
        Command::Adjust { request, .. } => request.of_file.unwrap_or_else(|| Fingerprint::of(request)),
        Command::Reverse { request, .. } => Fingerprint::of(request),
        _ => unreachable!("only named writes come here"),
    }
}
