//! What gRPC alone costs: a tonic server that takes in the request and sends a canned reply.

use std::future::{Ready, ready};

use axum::Router;
use bytes::Bytes;
use tonic::server::{Grpc, UnaryService};
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::{Request, Response, Status};

use crate::verbatim::Verbatim;

#[derive(Clone)]
struct Canned(Bytes);

impl UnaryService<Bytes> for Canned {
    type Response = Bytes;
    type Future = Ready<Result<Response<Bytes>, Status>>;

    fn call(&mut self, _: Request<Bytes>) -> Self::Future {
        ready(Ok(Response::new(self.0.clone())))
    }
}

pub async fn serve(reply_size: usize, address: &str) {
    let canned = Canned(vec![1; reply_size].into());
    let answer = async move |request: axum::extract::Request| {
        let mut grpc = Grpc::new(Verbatim).max_decoding_message_size(usize::MAX);
        grpc.unary(canned, request).await
    };
    let server = Server::builder().add_routes(Routes::from(Router::new().fallback(answer)));
    server.serve(address.parse().unwrap()).await.unwrap();
}
