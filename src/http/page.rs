//! Lists and their cursors.

use axum::response::Response;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use utoipa::{IntoParams, ToSchema};

use super::{Problem, answer};
use crate::{
    domain::{Period, Rights, Timestamp, to_json},
    inventory::{Filter, Found, Listed},
};

#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// Pass as `after` for the next page. Null on the last. A page of large entries can be short and still have one.
    #[schema(required)]
    pub next: Option<String>,
}

#[derive(Debug, Clone, Copy, Deserialize, ToSchema)]
#[serde(try_from = "u16")]
pub struct PageSize(u16);

impl TryFrom<u16> for PageSize {
    type Error = &'static str;

    fn try_from(size: u16) -> Result<Self, Self::Error> {
        (1..=1000).contains(&size).then_some(Self(size)).ok_or("must be from 1 to 1000")
    }
}

impl Default for PageSize {
    fn default() -> Self {
        Self(100)
    }
}

impl PageSize {
    pub fn get(self) -> usize {
        self.0.into()
    }

    /// One more than is shown, to learn whether a page is the last.
    pub fn to_fetch(self) -> i64 {
        i64::from(self.0) + 1
    }

    /// Cuts what was fetched down to a page, whose cursor is `place` of its last row.
    pub fn answer<T: Serialize, P: Serialize>(
        self,
        fetched: impl Into<Listed<T>>,
        place: impl Fn(&T) -> P,
    ) -> Response {
        self.answer_found(fetched.into().found(&place), place)
    }

    pub fn answer_found<T: Serialize, P: Serialize>(self, found: Found<T, P>, place: impl Fn(&T) -> P) -> Response {
        let Found { rows: mut data, mut next } = found;
        if data.len() > self.get() {
            data.truncate(self.get());
            next = data.last().map(place);
        }
        let next = next.as_ref().map(cursor);
        answer::ok(&Page { data, next })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    pub after: Option<String>,
    #[serde(default)]
    #[param(value_type = Option<u16>, minimum = 1, maximum = 1000, default = 100)]
    pub limit: PageSize,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Created {
    /// Created at this time or later.
    from: Option<Timestamp>,
    /// Created before this time.
    to: Option<Timestamp>,
}

impl Paging {
    /// For a list that is in order of creation.
    pub fn filter(&self, created: Created, rights: &Rights) -> Result<Filter, Problem> {
        let (period, after) = (period(created.from, created.to)?, place(self.after.as_deref())?);
        Ok(Filter { period, after, rights: rights.clone(), limit: self.limit.to_fetch(), ..Filter::default() })
    }
}

pub fn period(from: Option<Timestamp>, to: Option<Timestamp>) -> Result<Period, Problem> {
    if to.is_some() && to < from {
        return Err(Problem::invalid("to", "must not be before `from`"));
    }
    Ok(Period { from, to })
}

pub fn cursor(place: &impl Serialize) -> String {
    URL_SAFE_NO_PAD.encode(to_json(place))
}

pub fn place<P: DeserializeOwned>(cursor: Option<&str>) -> Result<Option<P>, Problem> {
    let read = |cursor| serde_json::from_slice(&URL_SAFE_NO_PAD.decode(cursor).ok()?).ok();
    cursor
        .map(|cursor| read(cursor).ok_or_else(|| Problem::invalid("after", "is not a cursor of this list")))
        .transpose()
}

#[cfg(test)]
mod fuzz {
    use super::*;
    use crate::{
        domain::Sku,
        inventory::{Cursor, Place},
    };

    fn round_trips<P: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(text: &str) -> bool {
        let Ok(Some(read)) = place::<P>(Some(text)) else { return false };
        assert_eq!(place(Some(&cursor(&read))).unwrap(), Some(read));
        true
    }

    #[test]
    fn a_cursor_of_a_list_or_the_feed_is_refused_or_round_trips() {
        let samples = [r#"["2026-01-31T09:30:00.000001Z","cart-81"]"#, r#""mug""#, "9007", "42-1767225600000000"];
        let pieces =
            ["\"", "\\", "\\u0000", "\\u0301", "\\ud800", ",", "[", "-", "+", "9", "0", "e9", ".", "60", " ", "é"];
        crate::fuzz::run(&samples, &pieces, |input| {
            let text = String::from_utf8_lossy(input);
            let of_feed = text.parse::<Cursor>().inspect(|read| {
                assert_eq!(read.to_string().parse().ok(), Some(*read));
                assert!(read.position >= 0 && read.position.checked_add(1 << 32).is_some());
            });
            let of_list = |text: &str| round_trips::<Place>(text) | round_trips::<Sku>(text) | round_trips::<i64>(text);
            of_feed.is_ok() | of_list(&URL_SAFE_NO_PAD.encode(input)) | of_list(&text)
        });
    }
}
