//! Webhook endpoints, as their owner manages them. The worker delivers to them.

use super::{BadCursor, Inventory, Result};
use crate::{
    domain::{Refusal, RequestId},
    ledger::{Webhook, WebhookAttempt, WebhookUpdate},
    webhooks,
};

impl Inventory {
    pub async fn set_webhook(
        &self,
        id: &RequestId,
        mut update: WebhookUpdate,
        allow_private: bool,
    ) -> Result<Result<Webhook, Refusal>> {
        if let Some(url) = &mut update.url {
            match webhooks::target(url, allow_private) {
                Ok(target) => *url = target.into(),
                Err(why) => return Ok(Err(Refusal::invalid("url", why))),
            }
        }
        if let Some(types) = &mut update.types {
            types.sort_by_key(|kind| *kind as u8);
            types.dedup();
        }
        Ok(self.ledger.set_webhook(id, &update, &webhooks::new_secret()).await?)
    }

    pub async fn webhook(&self, id: &RequestId) -> Result<Option<Webhook>> {
        Ok(self.ledger.webhooks(Some(id)).await?.pop())
    }

    pub async fn webhooks_after(&self, after: Option<&RequestId>) -> Result<Vec<Webhook>> {
        let mut webhooks = self.ledger.webhooks(None).await?;
        webhooks.retain(|webhook| Some(&webhook.id) > after);
        Ok(webhooks)
    }

    /// Answers with the endpoint as it was.
    pub async fn delete_webhook(&self, id: &RequestId) -> Result<Option<Webhook>> {
        let Some(webhook) = self.webhook(id).await? else { return Ok(None) };
        self.ledger.delete_webhook(id).await?;
        Ok(Some(webhook))
    }

    /// Newest first. None if there is no such endpoint.
    pub async fn webhook_attempts(
        &self,
        id: &RequestId,
        before: Option<i64>,
        limit: i64,
    ) -> Result<Option<Vec<WebhookAttempt>>> {
        if self.webhook(id).await?.is_none() {
            return Ok(None);
        }
        Ok(Some(self.ledger.webhook_attempts(id, before, limit).await?))
    }

    /// Moves an endpoint to a place in the feed, back or forward.
    pub async fn move_webhook(
        &self,
        id: &RequestId,
        after: Option<&str>,
    ) -> Result<Result<Option<Webhook>, BadCursor>> {
        let after = match self.place_in_feed(after).await? {
            Ok(after) => after,
            Err(bad) => return Ok(Err(bad)),
        };
        self.ledger.move_webhook(id, after.map(|cursor| cursor.position)).await?;
        Ok(Ok(self.webhook(id).await?))
    }
}
