//! The gate and the rules stop at the first SKU that does not exist. A caller wants to hear of them all.

use super::{Inventory, Result};
use crate::domain::{Caller, Command, MAX_CART_LINES, Outcome, Refusal, Sku};

impl Inventory {
    pub async fn write_naming_unknown_skus(&self, command: Command, caller: Caller) -> Result<Outcome> {
        let skus = Vec::from_iter(command.skus().into_iter().cloned());
        Ok(self.naming_unknown_skus(self.write(command, caller).await?, &skus).await)
    }

    /// `skus` are those that the request named.
    pub async fn naming_unknown_skus(&self, outcome: Outcome, skus: &[Sku]) -> Outcome {
        let Err(Refusal::UnknownSku { sku: first }) = &outcome.result else { return outcome };
        let mut others = Vec::from_iter(skus.iter().filter(|sku| *sku != first).cloned());
        others.sort();
        others.dedup();
        let mut skus = vec![first.clone()];
        for chunk in others.chunks(MAX_CART_LINES) {
            let known = Box::pin(self.availability(chunk)).await.unwrap_or_default();
            skus.extend(known.into_iter().filter(|it| it.available.is_none()).map(|it| it.sku));
        }
        if skus.len() == 1 { outcome } else { Err(Refusal::UnknownSkus { skus }).into() }
    }
}
