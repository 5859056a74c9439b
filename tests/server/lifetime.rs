//! Starting and stopping.

use std::net::TcpListener;

use function_sdk_rust::proto::v1::RunFunctionResponse;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::process::{Server, command};
use crate::{answers, tagged, verbatim};

fn warnings(server: &Server) -> usize {
    server
        .log()
        .iter()
        .filter(|entry| entry["level"] == "WARN")
        .count()
}

#[tokio::test]
async fn a_call_under_way_at_sigterm_is_answered() {
    let mut server = Server::start(&[]);
    let channel = server.channel().await;
    let (request, body) = mpsc::channel(1);
    let body = ReceiverStream::new(body);
    let call = tokio::spawn(verbatim::call_with(channel.clone(), verbatim::V1, body));
    request
        .send(tagged("slow").encode_to_vec().into())
        .await
        .unwrap();
    // Room in the queue means that the call has gone out; a later answer, that it has arrived.
    drop(request.reserve().await.unwrap());
    assert!(answers(&channel).await);

    server.signal("TERM");
    server.logged("message", "draining").await;
    assert!(!call.is_finished());
    drop(request);

    let reply = RunFunctionResponse::decode(call.await.unwrap().unwrap()).unwrap();
    assert_eq!(reply.meta.unwrap().tag, "slow");
    assert!(server.exited().await.success());
    assert_eq!(warnings(&server), 0);
}

#[tokio::test]
async fn a_health_watcher_hears_of_the_stop_and_does_not_delay_it() {
    let mut server = Server::start(&[]);
    let mut health = HealthClient::new(server.channel().await);
    let mut watch = health
        .watch(HealthCheckRequest::default())
        .await
        .unwrap()
        .into_inner();
    let mut next = async || Some(watch.message().await.unwrap()?.status());
    assert_eq!(next().await, Some(ServingStatus::Serving));

    server.signal("INT");
    assert_eq!(next().await, Some(ServingStatus::NotServing));
    assert_eq!(next().await, None);
    assert!(server.exited().await.success());
    assert_eq!(warnings(&server), 0);
}

#[test]
fn a_taken_port_is_an_error_that_names_the_flag() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let output = command(&["--insecure", "--address", &address])
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        said.contains("--address") && said.contains("in use"),
        "{said}"
    );
}

#[tokio::test]
async fn a_taken_metrics_port_is_only_a_warning() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server::start(&[
        "--metrics-address",
        &taken.local_addr().unwrap().to_string(),
    ]);
    assert!(answers(&server.channel().await).await);
    assert_eq!(warnings(&server), 1);
}

#[tokio::test]
async fn an_empty_metrics_address_turns_metrics_off() {
    let server = Server::start(&["--metrics-address", ""]);
    server.address().await;
    let messages: Vec<_> = server
        .log()
        .iter()
        .map(|entry| entry["message"].clone())
        .collect();
    assert_eq!(messages, ["serving"]);
}
