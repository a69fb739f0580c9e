//! Finds a field that is far past its limit, by reading over a body without building anything from it.
//!
//! Parsed, 4 MiB of tiny objects is hundreds of megabytes. The exact limits are checked afterwards, by the types.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use super::Problem;

/// Not counting spaces. Metadata can be 4 KiB once it is compact, and an escape spells one byte with six.
const MAX_METADATA_SPELLED: usize = 32 << 10;
/// The longest list that any route takes.
const MAX_ENTRIES: usize = 1000;

/// Every field of a request that holds more than one value. Any other is refused at its first bracket.
#[derive(Deserialize)]
struct Collections<'a> {
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    lines: Option<&'a RawValue>,
    skus: Option<&'a RawValue>,
    types: Option<&'a RawValue>,
    locations: Option<&'a RawValue>,
    components: Option<&'a RawValue>,
}

pub fn check(json: &[u8]) -> Result<(), Problem> {
    let body: Collections = serde_json::from_slice(json)
        .map_err(|error| Problem::invalid("body", format!("is not valid JSON: {error}")))?;
    let mut spelled = body.metadata.map_or("", RawValue::get).bytes().filter(|byte| !byte.is_ascii_whitespace());
    if spelled.nth(MAX_METADATA_SPELLED).is_some() {
        return Err(Problem::invalid("metadata", "must be at most 4096 bytes of JSON"));
    }
    let lists = [
        ("lines", body.lines),
        ("skus", body.skus),
        ("types", body.types),
        ("locations", body.locations),
        ("components", body.components),
    ];
    for (field, list) in lists {
        let entries = list.and_then(|list| serde_json::from_str::<Vec<IgnoredAny>>(list.get()).ok());
        if let Some(count) = entries.map(|entries| entries.len()).filter(|count| *count > MAX_ENTRIES) {
            let why = format!("has {count} entries; a cart can have 250, and any other list {MAX_ENTRIES}");
            return Err(Problem::invalid(field, why));
        }
    }
    Ok(())
}
