//! The OpenAPI document, generated from the handlers, and the page that shows it.

use axum::Router;
use utoipa::{
    OpenApi,
    openapi::{
        self, Content,
        KnownFormat::Binary,
        ObjectBuilder, Ref, RefOr, ResponseBuilder,
        SchemaFormat::KnownFormat,
        Type,
        path::{ParameterBuilder, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::Routes;
use crate::domain::{By, EntryState, LocationId, RequestId, Sku, State, StockState, Text};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Earmark",
        description = "Holds stock while a shopper pays, then turns the hold into an order.\n\n\
            Every write that moves units has an ID that you choose. After a timeout, a 429 or a 5xx, send the same \
            request with the same ID: it takes effect once, and a replay has `Idempotent-Replayed: true`."
    ),
    components(schemas(super::problem::Body, Sku, RequestId, LocationId, Text, State, StockState, EntryState, By))
)]
struct Root;

pub fn root() -> Routes {
    Routes::with_openapi(Root::openapi())
}

fn actor() -> openapi::path::Parameter {
    let header = ParameterBuilder::new().name("Earmark-Actor").parameter_in(ParameterIn::Header);
    let description = "The person behind the key, for the movements that this makes. A retry may have another.";
    header.description(Some(description)).schema(Some(Ref::from_schema_name("Text"))).build()
}

pub fn pages<S: Clone + Send + Sync + 'static>(mut spec: openapi::OpenApi) -> Router<S> {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    let components = spec.components.get_or_insert_default();
    components.add_security_scheme("key", bearer);
    super::schemas::type_events(components);
    super::schemas::type_refusal(components);
    super::schemas::name_page_rows(components);
    let problem = |description| {
        let content = Content::new(Some(Ref::from_schema_name("Problem")));
        ResponseBuilder::new().description(description).content("application/problem+json", content).build().into()
    };
    let errors = [
        ("400", "`invalid_request`: fix the field or the parameter that it names. Nothing is remembered."),
        ("401", "`unauthorized`: no key, or an unknown one."),
        ("403", "`forbidden`: the key lacks the scope, or is not for that location."),
        ("404", "`not_found`"),
        ("413", "`too_large`: the body is past its limit, or the work can never fit in `EARMARK_MEMORY`."),
        ("429", "`rate_limited`: send it again after `Retry-After`."),
        ("503", "`unavailable` (nothing was done) or `outcome_unknown` (it may have been): send it again."),
    ];
    let write_errors = [
        (
            "409",
            "A refusal, which is final for this ID: `insufficient_stock`, `customer_limit`, `hold_expired`, \
            `already_cancelled`, `already_confirmed`, `stale_count`, `stale_version`, `exceeds_order`, \
            `not_for_sale` or `exceeds_inbound`. These are judged afresh each time: any refusal of a confirm, `needs_decision`, `in_use`, `drop_only`, \
            `drop_closed`, `drop_full`, `already_entered` and `already_granted`.",
        ),
        ("422", "`request_id_conflict`, `unknown_sku` or `unknown_location`. Nothing is remembered."),
    ];
    for (_, path) in spec.paths.paths.iter_mut().filter(|(name, _)| name.starts_with("/v1/")) {
        for (operation, writes) in
            [(&mut path.get, false), (&mut path.put, true), (&mut path.post, true), (&mut path.delete, true)]
        {
            let Some(operation) = operation else { continue };
            operation.security = Some(vec![SecurityRequirement::new("key", [""; 0])]);
            if writes {
                operation.parameters.get_or_insert_default().push(actor().into());
            }
            if let Some(RefOr::T(body)) = &mut operation.request_body {
                super::schemas::allow_no_body(body, components);
            }
            // Some generators leave out a route whose only body is CSV.
            if let Some(RefOr::T(body)) = &mut operation.request_body
                && body.content.contains_key("text/csv")
            {
                let file = ObjectBuilder::new().schema_type(Type::String).format(Some(KnownFormat(Binary)));
                body.content.insert("application/octet-stream".into(), RefOr::T(Content::new(Some(file))));
            }
            for (status, description) in errors.iter().chain(write_errors.iter().filter(|_| writes)) {
                operation.responses.responses.entry((*status).into()).or_insert_with(|| problem(*description));
            }
        }
    }
    SwaggerUi::new("/docs").url("/openapi.json", spec).config(Config::default().validator_url("none")).into()
}
