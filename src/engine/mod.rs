//! From a request to its response.

use jiff::Timestamp;

use crate::wire::proto::{ResponseMeta, RunFunctionRequest, RunFunctionResponse};

/// What one call of the function comes to.
pub struct Pass {
    pub response: RunFunctionResponse,
}

pub fn run(request: &RunFunctionRequest, _now: Timestamp) -> Pass {
    let meta = request.meta.as_ref().map(|meta| ResponseMeta {
        tag: meta.tag.clone(),
        ttl: None,
    });
    Pass {
        response: RunFunctionResponse {
            meta,
            desired: request.desired.clone(),
            context: request.context.clone(),
            ..RunFunctionResponse::default()
        },
    }
}
