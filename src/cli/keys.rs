use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::database;
use crate::{
    domain::{LocationId, LocationList, Scope, Text},
    ledger::Access,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a key and print it. It cannot be shown again
    Create {
        /// Who or what uses it. Movements record this
        #[arg(long, value_parser = Text::parse)]
        name: Text,
        /// What it may do
        #[arg(long, alias = "scope", required = true, value_delimiter = ',', value_parser = scope())]
        scopes: Vec<Scope>,
        /// Move units only at these locations, in this order, and see only what has a line there [default: everywhere]
        #[arg(long, value_delimiter = ',', value_parser = LocationId::parse)]
        locations: Option<Vec<LocationId>>,
        #[command(flatten)]
        database: database::Settings,
    },
    /// List the keys, without their secrets
    List(database::Settings),
    /// Revoke a key. Every process refuses it within two seconds
    Revoke {
        /// Its ID, or its name if no other live key has that name
        key: String,
        #[command(flatten)]
        database: database::Settings,
    },
}

fn scope() -> impl TypedValueParser<Value = Scope> {
    PossibleValuesParser::new(Scope::ALL.map(Scope::name)).map(|name| Scope::named(&name).expect("it is one of them"))
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Create { name, scopes, locations, database } => {
            let locations = locations.map(LocationList::try_from).transpose().context("--locations")?;
            ensure!(
                locations.is_none() || !scopes.contains(&Scope::Admin),
                "the scope admin cannot go with --locations"
            );
            let ledger = database.open_and_migrate().await?;
            let known = ledger.locations().await?;
            for location in locations.iter().flat_map(|listed| listed.iter()) {
                ensure!(
                    known.iter().any(|it| it.location == *location),
                    "--locations: there is no location {location}"
                );
            }
            let (id, secret) = ledger.create_key_for(&name, &scopes, locations.as_deref()).await?;
            eprintln!("Created key {id}. Keep it now: it cannot be shown again.");
            println!("{secret}");
        }
        Action::List(database) => {
            let mut table = comfy_table::Table::new();
            table.set_header(["ID", "Name", "Scopes", "Created", "Revoked", "Locations"]);
            for key in database.open_migrated(Access::Reading).await?.keys().await? {
                let scopes = Vec::from_iter(key.rights.scopes().iter().map(|scope| scope.name())).join(",");
                let [created, revoked] = [key.created_at, key.revoked_at].map(|at| at.map(|at| at.to_string()));
                table.add_row([
                    key.id,
                    key.name.to_string(),
                    scopes,
                    created.unwrap_or_default(),
                    revoked.unwrap_or_default(),
                    key.rights
                        .locations()
                        .map_or("all".into(), |own| Vec::from_iter(own.iter().map(LocationId::as_str)).join(",")),
                ]);
            }
            println!("{table}");
        }
        Action::Revoke { key: wanted, database } => {
            let ledger = database.open_migrated(Access::Writing).await?;
            let mut keys = ledger.keys().await?;
            keys.retain(|key| key.id == wanted || (key.name.as_str() == wanted && key.revoked_at.is_none()));
            match &keys[..] {
                [key] => ledger.revoke_key(&key.id).await.map(|()| println!("Revoked key {}.", key.id))?,
                [] => bail!("no key has that ID or name; see `earmark keys list`"),
                _ => bail!("several keys have that name; give the ID from `earmark keys list`"),
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
