//! The rules in `earmark::domain`, with no servers. Tables and random histories are written in one notation, and every
//! command of either is followed by every check in `invariants`.

mod holds;
mod invariants;
mod ledger;
mod notation;
mod orders;
mod properties;
mod stock;
mod table;
