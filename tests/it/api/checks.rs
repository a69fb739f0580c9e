//! Short ways to send a call and to judge its answer.

use earmark::client::{Answer, Call, Client};
use earmark::tools::sandbox::PATIENCE;
use serde::de::DeserializeOwned;
use serde_json::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::{ADMIN_KEY, Server};

pub trait Ask<T>: Sized {
    /// The first answer that is not a 429 or a 5xx, as a caller who retries would get.
    async fn finally(self) -> Answer<T>;

    async fn outcome(self) -> String {
        outcome(&self.finally().await)
    }

    async fn ok(self) -> T
    where
        T: DeserializeOwned,
    {
        self.finally().await.value().unwrap()
    }
}

impl<T> Ask<T> for Call<T> {
    async fn finally(self) -> Answer<T> {
        self.retry(PATIENCE).await.unwrap()
    }
}

/// Such as `201`, `201 replayed` or `409 insufficient_stock`.
pub fn outcome<T>(answer: &Answer<T>) -> String {
    let replayed = if answer.replayed() { " replayed" } else { "" };
    format!("{} {}", answer.status, answer.code()).trim_end().to_owned() + replayed
}

/// `route` is a method and a path, such as `GET /v1/stock`.
pub fn request(client: &Client, route: &str) -> Call<Value> {
    let (method, path) = route.split_once(' ').unwrap();
    client.raw(method.parse().unwrap(), path)
}

/// The call is refused as `invalid_request`, for this field.
pub async fn assert_names<T>(call: Call<T>, field: &str) {
    let answer = call.send().await.unwrap();
    assert_eq!(outcome(&answer), "400 invalid_request", "{field}: {answer:?}");
    let named = answer.problem().unwrap().field.unwrap_or_default();
    assert!(named.contains(field), "{field}: {answer:?}");
}

/// Equal, but for fields of objects that `part` leaves out.
#[track_caller]
pub fn assert_includes(whole: &Value, part: &Value) {
    fn includes(whole: &Value, part: &Value) -> bool {
        match (whole, part) {
            (Value::Object(_), Value::Object(part)) => part.iter().all(|(name, value)| includes(&whole[name], value)),
            (Value::Array(whole), Value::Array(part)) => {
                whole.len() == part.len() && whole.iter().zip(part).all(|(whole, part)| includes(whole, part))
            }
            _ => whole == part,
        }
    }
    assert!(includes(whole, part), "{whole}\ndoes not include\n{part}");
}

/// Starts a request by hand, and leaves the body to the caller. Each of `headers` ends its line.
pub async fn send_head(server: &Server, route: &str, length: usize, headers: &str) -> TcpStream {
    let mut socket = TcpStream::connect(server.process.address()).await.unwrap();
    let usual = format!("host: test\r\nauthorization: Bearer {ADMIN_KEY}\r\ncontent-type: application/json\r\n");
    let head = format!("{route} HTTP/1.1\r\n{usual}{headers}content-length: {length}\r\n\r\n");
    socket.write_all(head.as_bytes()).await.unwrap();
    socket
}

pub async fn read_head(socket: &mut TcpStream) -> String {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(tokio::time::timeout(PATIENCE, socket.read_u8()).await.unwrap().unwrap().into());
    }
    head
}

pub fn with(mut object: Value, field: &str, value: Value) -> Value {
    object[field] = value;
    object
}

pub fn each(array: Value) -> impl Iterator<Item = Value> {
    serde_json::from_value::<Vec<Value>>(array).unwrap().into_iter()
}

pub fn instant(text: &str) -> OffsetDateTime {
    OffsetDateTime::parse(text, &Rfc3339).unwrap()
}
