//! Says what a 404 did not find. The path has it all: `/v1/orders/o-7/shipments/s-1`.

use axum::{
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use percent_encoding::percent_decode_str;

use super::Problem;

/// Keeps the answer's headers, such as `Earmark-Cache`.
pub fn named(mut not_found: Response, route: &str, path: &str, method: &Method) -> Response {
    if let Some(detail) = sentence(route, path, method) {
        *not_found.body_mut() = Problem::new(StatusCode::NOT_FOUND, "not_found", detail).into_response().into_body();
        not_found.headers_mut().remove(header::CONTENT_LENGTH);
    }
    not_found
}

/// A request may lack anything that its path names, except what it would create: a new shipment lacks only its order.
fn sentence(route: &str, path: &str, method: &Method) -> Option<String> {
    let kinds = route.strip_prefix("/v1/")?.split('/');
    let named = kinds.clone().zip(kinds.skip(1)).zip(path.split('/').skip(3));
    let mut things = Vec::from_iter(named.filter(|((_, next), _)| next.starts_with('{')).map(|((kind, _), id)| {
        let kind = if kind == "stock" || kind == "items" { "SKU".into() } else { singular(kind) };
        format!("{kind} {}", percent_decode_str(id).decode_utf8_lossy())
    }));
    if method == Method::PUT && route.ends_with('}') {
        things.truncate(1);
    }
    things.reverse();
    let thing = Some(things.join(" of ")).filter(|thing| !thing.is_empty())?;
    Some(match route.rsplit('/').next() {
        Some("reversal") if method != Method::PUT => format!("There is no reversal of {thing}."),
        Some("progress") => format!("There is no {thing} running in this process."),
        _ => format!("There is no {thing}."),
    })
}

fn singular(kind: &str) -> String {
    match kind.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => kind.trim_end_matches('s').into(),
    }
}
