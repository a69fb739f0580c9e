//! The rules in `earmark::domain`, with no server but in `on_postgres`. Tables and random histories are written in one notation, and every
//! command of either is followed by every check in `invariants`.

mod choosing;
mod draws;
mod holds;
mod invariants;
mod ledger;
mod notation;
mod on_postgres;
mod orders;
mod properties;
mod replay;
mod reversals;
mod shelf;
mod stock;
mod stores;
mod supply;
mod supply_invariants;
mod table;
mod true_history;
