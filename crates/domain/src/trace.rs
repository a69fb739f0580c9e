//! The trace that a request belongs to, which its events carry on.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// W3C Trace Context, stored as one string: the `traceparent`, and then a space and the `tracestate` if there is one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Trace(Arc<str>);

impl Trace {
    pub fn new(parent: &str, state: &str) -> Self {
        Self(if state.is_empty() { parent.into() } else { format!("{parent} {state}").into() })
    }

    pub fn parent(&self) -> &str {
        self.0.split_once(' ').map_or(&self.0, |(parent, _)| parent)
    }

    pub fn state(&self) -> Option<&str> {
        self.0.split_once(' ').map(|(_, state)| state)
    }

    pub fn id(&self) -> Option<&str> {
        self.parent().split('-').nth(1)
    }
}
