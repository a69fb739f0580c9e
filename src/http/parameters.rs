//! Refuses a query parameter that the route's own description does not list.
//!
//! A misspelt one must never be ignored: without `dry_run` a write is made for real, and without `as_of` a figure is
//! today's. This is the only such check, so a handler's query structs pass over the parameters that are not theirs.

use std::collections::HashMap;

use axum::{
    extract::MatchedPath,
    http::{Method, request::Parts},
};
use utoipa::openapi::{
    OpenApi, RefOr,
    path::{Operation, Parameter, ParameterIn},
};

use super::{Problem, extract::shortened};

/// By route and method, going by the OpenAPI document.
#[derive(Default)]
pub struct KnownParameters(HashMap<String, HashMap<Method, Vec<String>>>);

impl KnownParameters {
    pub fn of(spec: &OpenApi) -> Self {
        let routes = spec.paths.paths.iter().map(|(route, item)| {
            let methods = [Method::GET, Method::HEAD, Method::PUT, Method::POST, Method::DELETE];
            let operations = [&item.get, &item.get, &item.put, &item.post, &item.delete];
            (route.clone(), methods.into_iter().zip(operations.map(|it| query_names(it.as_ref()))).collect())
        });
        Self(routes.collect())
    }

    pub fn refuse_unknown(&self, request: &Parts) -> Result<(), Problem> {
        let Some(query) = request.uri.query() else { return Ok(()) };
        let route = request.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str);
        // `/metrics` is not in the document, and a scraper may add parameters of its own.
        let Some(methods) = self.0.get(route) else { return Ok(()) };
        let known = methods.get(&request.method).map_or(&[][..], Vec::as_slice);
        let mut names = url::form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name);
        let Some(unknown) = names.find(|name| !known.iter().any(|known| known == name)) else { return Ok(()) };
        let takes = if known.is_empty() { "none".into() } else { known.join(", ") };
        Err(Problem::invalid(
            shortened(&unknown),
            format!("is not a parameter here, so nothing was done. This route takes {takes}"),
        ))
    }
}

fn query_names(operation: Option<&Operation>) -> Vec<String> {
    let parameters = operation.into_iter().flat_map(|operation| operation.parameters.iter().flatten());
    let name = |parameter: &RefOr<Parameter>| match parameter {
        RefOr::T(Parameter { name, parameter_in: ParameterIn::Query, .. }) => Some(name.clone()),
        _ => None,
    };
    parameters.filter_map(name).collect()
}
