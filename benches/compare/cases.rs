//! What is compared with what, and the ratios that pass.

use earmark::tools::bench::{Mode, Test};

use crate::peers::Peer;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// With its default settings.
    Earmark,
    /// Earmark with no stream, which a deployment without Redis does not pay for either.
    StreamOff,
    /// Earmark with `REDIS_URL=none`.
    NoRedis,
    Peer(Peer),
}

pub struct Case {
    pub name: &'static str,
    pub test: Test,
    pub mode: Mode,
    pub clients: u32,
    pub ours: Side,
    /// Each other side, and the least ratio to it that passes.
    pub against: &'static [(Side, f64)],
}

const ONLY_SHOWN: f64 = 0.0;
const SQL: Side = Side::Peer(Peer::Sql);
const SHOP: Side = Side::Peer(Peer::Shop);
const BATCH: Side = Side::Peer(Peer::Batch);
const LUA: Side = Side::Peer(Peer::Lua);

pub const CASES: [Case; 7] = [
    case("shop", Test::Shop, 256, &[(SHOP, 1.8), (Side::NoRedis, ONLY_SHOWN)]),
    case("shop-light", Test::Shop, 8, &[(SHOP, 0.6), (Side::NoRedis, ONLY_SHOWN)]),
    case("hot", Test::Hot, 256, &[(SQL, 5.5), (Side::NoRedis, ONLY_SHOWN), (BATCH, ONLY_SHOWN), (LUA, ONLY_SHOWN)]),
    Case { ours: Side::StreamOff, ..case("gate", Test::Hot, 256, &[(Side::NoRedis, 0.9)]) },
    case("spread", Test::Uniform, 256, &[(SQL, 2.0), (Side::NoRedis, ONLY_SHOWN), (BATCH, ONLY_SHOWN)]),
    case("alone", Test::Hot, 1, &[(SQL, 0.4)]),
    Case { mode: Mode::Async, ..case("sold-out", Test::SoldOut, 256, &[(LUA, 0.9), (BATCH, ONLY_SHOWN)]) },
];

const fn case(name: &'static str, test: Test, clients: u32, against: &'static [(Side, f64)]) -> Case {
    Case { name, test, mode: Mode::Wait, clients, ours: Side::Earmark, against }
}
