//! A command as one line: `VERB NAME WORD...`.
//!
//! | Word | Means |
//! |---|---|
//! | `mug:2`, `mug@east:2` | a line; `mug:2?5` in an adjustment expects 5 on hand, and `mug:5?2` in a cart takes at least 2 |
//! | `mug:2!1` | of which 1 is unavailable; in a delta, that many more are |
//! | `mug/set:1`, `mug/:1` | the line that is part of that kit, or the loose one |
//! | `key=east,store` | it comes from a key for these locations |
//! | `scopes=reserve,stock` | it comes from a key with only these scopes |
//! | `customer=ann`, `all=true` | a field of the body; times are in seconds |
//! | `ticket=2` | the command may take at most 2 of each SKU |
//!
//! A change or an order's step is named `ID/STEP_ID`, and a policy `SKU/LOCATION`. `undo-ship`, `undo-return`,
//! `undo-receive`, `undo-count`, `undo-delta` and `undo-import` take the name of what they reverse.

use earmark::domain::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const SKUS: [&str; 2] = ["cap", "mug"];

pub fn second(second: i64) -> Timestamp {
    Timestamp::from_micros(second * 1_000_000)
}

pub fn read<T: DeserializeOwned>(value: impl Into<Value>) -> T {
    serde_json::from_value(value.into()).unwrap()
}

pub fn request(text: &str) -> Request {
    request_at(text, &second)
}

/// `time` says what a number of seconds stands for.
pub fn request_at(text: &str, time: &dyn Fn(i64) -> Timestamp) -> Request {
    let words: Vec<_> = text.split_whitespace().collect();
    let (verb, (name, inner)) = (words[0], words[1].split_once('/').unwrap_or((words[1], "")));
    let mut body = body(verb, &words[2..], time);
    let allowance = match body.as_object_mut().unwrap().remove("ticket") {
        Some(units) => Allowance::UpTo(SKUS.map(|sku| (read(sku), read(units.clone()))).into()),
        None => Allowance::Any,
    };
    let [locations, scopes] = ["key", "scopes"].map(|word| body.as_object_mut().unwrap().remove(word));
    let rights = Rights::new(&scopes.map_or(vec![Scope::Admin], read), locations.map(read));
    if let Some(own) = rights.locations() {
        match verb {
            "reserve" | "order" => HoldRequest::fill_in(body.as_object_mut().unwrap(), own),
            "count" | "delta" => AdjustmentRequest::fill_in(body.as_object_mut().unwrap(), own),
            "expect" => InboundRequest::fill_in(body.as_object_mut().unwrap(), own),
            _ => {}
        }
    }
    let caller = Caller { rights, ..Caller::default() };
    let id: RequestId = read(name);
    let undo = |original| Command::Reverse { original, request: read(body.clone()) };
    let fulfil = |step| Command::Fulfil { id: id.clone(), step, step_id: read(inner), portion: read(body.clone()) };
    let command = match verb {
        "reserve" | "promised" => {
            let request: HoldRequest = read(body);
            let (fingerprint, promised) = (Fingerprint::of(&request), verb == "promised");
            Command::Reserve { id, request: request.into(), fingerprint, promised }
        }
        "change" => Command::Change { id, change_id: read(inner), change: read(body) },
        "confirm" => Command::Confirm { id, confirmation: read(body) },
        "cancel" => Command::Cancel { id },
        "expire" => Command::Expire { id },
        "ship" => fulfil(Step::Shipment),
        "unorder" => fulfil(Step::Cancellation),
        "return" => fulfil(Step::Return),
        "count" | "delta" => Command::Adjust { id, is_import: false, request: read(body) },
        "import" => Command::Adjust { id, is_import: true, request: read(body) },
        "undo-import" => undo(Original::Import { id, part: None }),
        "order" => Command::PlaceOrder { id, request: read(body) },
        "amend" => Command::ChangeOrder { id, change_id: read(inner), change: read(body) },
        "undo-ship" => undo(Original::Step { id, step: Step::Shipment, step_id: read(inner) }),
        "undo-return" => undo(Original::Step { id, step: Step::Return, step_id: read(inner) }),
        "undo-receive" => undo(Original::Receipt { id, receipt_id: read(inner) }),
        "undo-count" | "undo-delta" => undo(Original::Adjustment { id }),
        "review" => Command::Review { id },
        "expect" => Command::Inbound { id, step: InboundStep::Create(read(body)).into() },
        "receive" => Command::Inbound { id, step: InboundStep::Receive(read(inner), read(body)).into() },
        "revise" => Command::Inbound { id, step: InboundStep::Change(read(inner), read(body)).into() },
        "kit" => Command::SetKit { sku: read(name), update: KitUpdate { components: read(body["lines"].clone()) } },
        "unkit" => Command::DeleteKit { sku: read(name) },
        "retire" => Command::Retire { sku: read(name) },
        "policy" => Command::SetPolicy { sku: read(name), location: read(inner), update: read(body) },
        "item" => Command::SetItem { sku: read(name), update: read(body) },
        "limit" => Command::SetLimit { id, update: read(body) },
        "unlimit" => Command::DeleteLimit { id },
        "follow" => Command::FollowLocations { skus: vec![read(name)] },
        _ => panic!("no such verb: {text}"),
    };
    Request { command, may_be_pending: allowance != Allowance::Any, allowance, caller }
}

fn body(verb: &str, words: &[&str], time: &dyn Fn(i64) -> Timestamp) -> Value {
    let mut body = json!({});
    let (fields, lines): (Vec<&str>, Vec<&str>) = words.iter().partition(|word| word.contains('='));
    for (field, value) in fields.iter().filter_map(|word| word.split_once('=')) {
        body[field] = match field {
            "expected_at" => json!(second(value.parse().unwrap())),
            "as_of" | "since" | "placed_at" | "shipped_at" | "received_at" | "returned_at" => {
                json!(time(value.parse().unwrap()))
            }
            "skus" | "locations" | "key" | "scopes" => value.split(',').collect(),
            _ => value.parse().unwrap_or_else(|_| json!(value)),
        };
    }
    if !lines.is_empty() {
        let amount = match verb {
            "count" | "import" => "count",
            "delta" => "delta",
            _ => "quantity",
        };
        body["lines"] = lines.iter().map(|word| line(word, amount)).collect();
    }
    body
}

fn line(word: &str, amount: &str) -> Value {
    let (place, numbers) = word.split_once(':').unwrap();
    let mut line = json!({});
    let (numbers, unavailable) = numbers.split_once('!').map_or((numbers, None), |(a, b)| (a, Some(b)));
    if let Some(units) = unavailable {
        line[if amount == "delta" { "unavailable_delta" } else { "unavailable" }] = units.parse().unwrap();
    }
    let (place, kit) = place.split_once('/').map_or((place, None), |(a, b)| (a, Some(b)));
    if let Some(kit) = kit {
        line["kit"] = json!(Some(kit).filter(|kit| !kit.is_empty()));
    }
    for (field, name) in ["sku", "location"].into_iter().zip(place.split('@')) {
        line[field] = json!(name);
    }
    let second_number = if amount == "quantity" { "min_quantity" } else { "expected" };
    for (field, number) in [amount, second_number].into_iter().zip(numbers.split_terminator('?')) {
        line[field] = number.parse().unwrap();
    }
    line
}

/// A request that needs a ticket is shown as one more kind of refusal.
pub fn as_outcome(ruling: Result<Outcome, Need>) -> Outcome {
    ruling.unwrap_or_else(|need| {
        assert!(matches!(need, Need::Ticket(_)), "{need:?}");
        Err(Refusal::invalid(NEEDS_TICKET, format!("{need:?}"))).into()
    })
}

const NEEDS_TICKET: &str = "needs_ticket";

/// `ok` or the refusal's code, then `again` if it is a replay.
pub fn verdict(outcome: &Outcome) -> String {
    let code: String = match &outcome.result {
        Ok(_) => "ok".into(),
        Err(Refusal::InvalidRequest { field, .. }) if field == NEEDS_TICKET => field.clone(),
        Err(refusal) => read(json!(refusal)["code"].take()),
    };
    code + if outcome.replayed { " again" } else { "" }
}
