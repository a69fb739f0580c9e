//! Why a SKU or a kit cannot be sold, and finding a kit by its name.

use super::{Found, Inventory, Result};
use crate::domain::{Book, Diagnosis, Kit, Sku, Text};

impl Inventory {
    pub async fn diagnose(&self, sku: &Sku) -> Result<Option<Diagnosis>> {
        let book = Book::new(self.ledger.now().await?, [].into());
        Ok(self.with_components(std::slice::from_ref(sku), book).await?.diagnose(sku))
    }

    pub async fn search_kits(&self, text: &Text, after: Option<&Sku>, most: i64) -> Result<Found<Kit, Sku>> {
        self.as_report(async { Ok(self.ledger.search_kits(text, after, most).await?) }).await
    }
}
