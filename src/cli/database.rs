//! The settings and the first steps that every command with a database shares.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    domain::EventLevels,
    ledger::{Access, Ledger},
};

#[derive(Clone, clap::Args)]
#[group(skip)]
pub struct Settings {
    /// postgres://USER:PASSWORD@HOST:PORT/DATABASE, with several hosts and TLS parameters as in libpq
    #[arg(long, env = "DATABASE_URL", hide_env_values = true)]
    pub database_url: SecretString,
    /// Connections for reads and the worker's jobs. Writes and health checks have up to six more
    #[arg(long, env = "EARMARK_POOL_SIZE", default_value_t = 12, value_parser = clap::value_parser!(u32).range(8..=1000))]
    pub pool_size: u32,
    /// How long to keep trying a Postgres that is not up yet
    #[arg(long, env = "EARMARK_STARTUP_WAIT", default_value = "30s", value_parser = humantime::parse_duration)]
    pub startup_wait: Duration,
    /// Which of a SKU's levels `stock.changed` lists
    #[arg(long, env = "EARMARK_EVENT_LEVELS", default_value = "all", value_parser = event_levels())]
    pub event_levels: EventLevels,
    /// Stands for the hosts of `earmark dev`'s Postgres, which has another port at each start.
    #[arg(skip)]
    pub data_folder: Option<PathBuf>,
}

fn event_levels() -> impl TypedValueParser<Value = EventLevels> {
    PossibleValuesParser::new(["all", "changed"])
        .map(|it| if it == "all" { EventLevels::All } else { EventLevels::Changed })
}

impl Settings {
    async fn open(&self, access: Access) -> anyhow::Result<Ledger> {
        let ledger = Ledger::open_for(access, self.database_url.expose_secret(), self.pool_size, self.event_levels)?;
        ledger.wait_until_up(self.startup_wait).await.context("cannot connect to Postgres")?;
        Ok(ledger)
    }

    /// Those by which this process reaches the database, which tell a copy from its original.
    pub fn addresses(&self, ledger: &Ledger) -> Vec<String> {
        self.data_folder.as_ref().map_or_else(|| ledger.addresses(), |folder| vec![folder.display().to_string()])
    }

    pub async fn open_and_migrate(&self) -> anyhow::Result<Ledger> {
        let ledger = self.open(Access::Writing).await?;
        ledger.migrate().await.context("cannot migrate the database")?;
        Ok(ledger)
    }

    pub async fn open_migrated(&self, access: Access) -> anyhow::Result<Ledger> {
        let ledger = self.open(access).await?;
        ledger.require_current_schema().await?;
        Ok(ledger)
    }
}
