//! Refuses a query parameter that the route's own description does not list, or that is repeated and is no list.
//!
//! A misspelt one must never be ignored: without `dry_run` a write is made for real, and without `as_of` a figure is
//! today's. This is the only such check, so a handler's query structs pass over the parameters that are not theirs.

use std::collections::HashMap;

use axum::{
    extract::MatchedPath,
    http::{Method, request::Parts},
};
use utoipa::openapi::{
    OpenApi, RefOr, Schema,
    path::{Operation, Parameter, ParameterIn},
};

use super::{Problem, extract::shortened};

/// By route and method, going by the OpenAPI document.
#[derive(Default)]
pub struct KnownParameters(HashMap<String, HashMap<Method, Vec<Known>>>);

struct Known {
    name: String,
    is_list: bool,
}

impl KnownParameters {
    pub fn of(spec: &OpenApi) -> Self {
        let routes = spec.paths.paths.iter().map(|(route, item)| {
            let methods = [Method::GET, Method::HEAD, Method::PUT, Method::POST, Method::DELETE];
            let operations = [&item.get, &item.get, &item.put, &item.post, &item.delete];
            (route.clone(), methods.into_iter().zip(operations.map(|it| query_parameters(it.as_ref()))).collect())
        });
        Self(routes.collect())
    }

    pub fn refuse_unknown(&self, request: &Parts) -> Result<(), Problem> {
        let Some(query) = request.uri.query() else { return Ok(()) };
        let route = request.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str);
        // `/metrics` is not in the document, and a scraper may add parameters of its own.
        let Some(methods) = self.0.get(route) else { return Ok(()) };
        let known = methods.get(&request.method).map_or(&[][..], Vec::as_slice);
        let mut was_sent = vec![false; known.len()];
        for (name, _) in url::form_urlencoded::parse(query.as_bytes()) {
            let place = known.iter().position(|known| known.name == name).ok_or_else(|| unknown(&name, known))?;
            if std::mem::replace(&mut was_sent[place], true) && !known[place].is_list {
                return Err(Problem::invalid(name, "may be given only once"));
            }
        }
        Ok(())
    }
}

fn unknown(name: &str, known: &[Known]) -> Problem {
    let names = Vec::from_iter(known.iter().map(|known| known.name.as_str()));
    let takes = if names.is_empty() { "none".into() } else { names.join(", ") };
    Problem::invalid(
        shortened(&name),
        format!("is not a parameter here, so nothing was done. This route takes {takes}"),
    )
}

fn query_parameters(operation: Option<&Operation>) -> Vec<Known> {
    let parameters = operation.into_iter().flat_map(|operation| operation.parameters.iter().flatten());
    let known = |parameter: &RefOr<Parameter>| match parameter {
        RefOr::T(Parameter { name, parameter_in: ParameterIn::Query, schema, .. }) => {
            Some(Known { name: name.clone(), is_list: matches!(schema, Some(RefOr::T(Schema::Array(_)))) })
        }
        _ => None,
    };
    parameters.filter_map(known).collect()
}
