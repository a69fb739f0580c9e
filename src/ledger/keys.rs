//! API keys. Only a key's SHA-256 is stored: keys are long and random, so a slow hash would add nothing.

use sha2::{Digest, Sha256};
use sqlx::postgres::PgRow;

use super::{Ledger, Result};
use crate::domain::{LocationId, LocationList, Rights, Scope, Text, Timestamp};
use crate::ledger::sql::*;

/// How every stored key begins.
pub const PREFIX: &str = "em_";

pub type KeyHash = [u8; 32];

pub fn hash(secret: &str) -> KeyHash {
    Sha256::digest(secret).into()
}

#[derive(Debug, Clone)]
pub struct ApiKey {
    pub id: String,
    pub name: Text,
    pub hash: KeyHash,
    pub rights: Rights,
    pub created_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
}

record!(ApiKey { id, name, hash, rights: rights, created_at, revoked_at });

fn rights(row: &PgRow, _: &str) -> sqlx::Result<Rights> {
    let scopes = Vec::from_iter(column::<Vec<String>>(row, "scopes")?.iter().filter_map(|name| Scope::named(name)));
    let locations = column::<Option<Vec<LocationId>>>(row, "locations")?.map(LocationList::try_from).transpose();
    Ok(Rights::new(&scopes, locations.map_err(|why| sqlx::Error::Decode(why.into()))?))
}

impl Ledger {
    /// Returns the key's ID and the key itself, which cannot be read again.
    pub async fn create_key(&self, name: &Text, scopes: &[Scope]) -> Result<(String, String)> {
        self.create_key_for(name, scopes, None).await
    }

    /// The same, perhaps for some locations only.
    pub async fn create_key_for(
        &self,
        name: &Text,
        scopes: &[Scope],
        locations: Option<&[LocationId]>,
    ) -> Result<(String, String)> {
        let id = hex::encode(rand::random::<[u8; 6]>());
        let secret = format!("{PREFIX}{id}_{}", hex::encode(rand::random::<[u8; 24]>()));
        let scopes: Vec<_> = scopes.iter().map(|scope| scope.name()).collect();
        let insert = query("insert into api_keys (id, name, hash, scopes, locations) values ($1, $2, $3, $4, $5)");
        insert.with(&id).with(name).with(hash(&secret)).with(scopes).with(locations).run(Writing(self)).await?;
        Ok((id, secret))
    }

    pub async fn keys(&self) -> Result<Vec<ApiKey>> {
        query("select * from api_keys order by created_at").all(self).await
    }

    pub async fn revoke_key(&self, id: &str) -> Result<()> {
        let update = query("update api_keys set revoked_at = coalesce(revoked_at, now()) where id = $1");
        update.with(id).run(Writing(self)).await.map(drop)
    }
}
