//! What the gRPC port speaks.

use std::collections::BTreeSet;

use bytes::Bytes;
use function_sdk_rust::proto::v1::RunFunctionResponse;
use prost::Message;
use prost_types::{DescriptorProto, FileDescriptorProto, FileDescriptorSet};
use tonic::Code;
use tonic::transport::Channel;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;
use tonic_reflection::pb::v1::{ServerReflectionRequest, ServerReflectionResponse};

use crate::process::Server;
use crate::verbatim::{V1, call};
use crate::{answers, tagged};

const V1BETA1: &str = "/apiextensions.fn.proto.v1beta1.FunctionRunnerService/RunFunction";
const SERVICES: [&str; 2] = [
    "apiextensions.fn.proto.v1.FunctionRunnerService",
    "apiextensions.fn.proto.v1beta1.FunctionRunnerService",
];

#[tokio::test]
async fn v1beta1_gets_the_same_answer_as_v1() {
    let server = Server::start(&[]);
    let channel = server.channel().await;
    let request = Bytes::from(tagged("old").encode_to_vec());
    let old = call(channel.clone(), V1BETA1, request.clone())
        .await
        .unwrap();
    assert_eq!(old, call(channel, V1, request).await.unwrap());
    assert_eq!(
        RunFunctionResponse::decode(old).unwrap().meta.unwrap().tag,
        "old"
    );
}

#[tokio::test]
async fn a_malformed_request_fails_only_its_own_call() {
    let server = Server::start(&[]);
    let channel = server.channel().await;
    let cut = Bytes::from(tagged("whole").encode_to_vec()).slice(..5);
    let status = call(channel.clone(), V1, cut).await.unwrap_err();
    assert_eq!(status.code(), Code::Internal);
    assert!(answers(&channel).await);
}

#[tokio::test]
async fn a_request_past_the_size_limit_is_refused_with_the_limit() {
    // Field 15 is none of Crossplane's, so this is an empty request of the given size.
    let padded = |size: usize| {
        let mut request = vec![0x7a];
        prost::encode_length_delimiter(size - 5, &mut request).unwrap();
        assert_eq!(request.len(), 5);
        request.resize(size, 0);
        Bytes::from(request)
    };
    for (flags, limit) in [
        (&[][..], 32 << 20),
        (&["--max-recv-message-size", "4"], 4 << 20),
    ] {
        let server = Server::start(flags);
        let channel = server.channel().await;
        for method in [V1, V1BETA1] {
            let status = call(channel.clone(), method, padded(limit + 1))
                .await
                .unwrap_err();
            assert_eq!(status.code(), Code::OutOfRange);
            assert!(status.message().contains(&limit.to_string()), "{status}");
            call(channel.clone(), method, padded(limit)).await.unwrap();
        }
    }
}

#[tokio::test]
async fn the_server_and_both_services_report_their_health() {
    let server = Server::start(&[]);
    let mut health = HealthClient::new(server.channel().await);
    for service in ["", SERVICES[0], SERVICES[1]] {
        let reply = health
            .check(HealthCheckRequest {
                service: service.into(),
            })
            .await;
        assert_eq!(reply.unwrap().into_inner().status(), ServingStatus::Serving);
    }
}

async fn reflect(channel: Channel, version: &str, question: MessageRequest) -> MessageResponse {
    let method = format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo");
    let request = ServerReflectionRequest {
        host: String::new(),
        message_request: Some(question),
    };
    let reply = call(channel, &method, request.encode_to_vec().into())
        .await
        .unwrap();
    ServerReflectionResponse::decode(reply)
        .unwrap()
        .message_response
        .unwrap()
}

#[tokio::test]
async fn both_versions_of_reflection_list_both_services() {
    let server = Server::start(&[]);
    for version in ["v1", "v1alpha"] {
        let question = MessageRequest::ListServices(String::new());
        let answer = reflect(server.channel().await, version, question).await;
        let MessageResponse::ListServicesResponse(list) = answer else {
            panic!("{answer:?}");
        };
        for name in SERVICES {
            assert!(
                list.service.iter().any(|service| service.name == name),
                "{list:?}"
            );
        }
    }
}

/// Every field and enum value of a file, with all that decides its encoding.
fn declarations(file: &FileDescriptorProto) -> BTreeSet<String> {
    fn fields(message: &DescriptorProto) -> Vec<String> {
        let own = message.field.iter().map(|field| {
            let kind = field.type_name().rsplit('.').next().unwrap();
            let shape = (
                field.label(),
                field.r#type(),
                kind,
                field.oneof_index.is_some(),
            );
            format!(
                "{}.{} = {} {shape:?}",
                message.name(),
                field.name(),
                field.number()
            )
        });
        own.chain(message.nested_type.iter().flat_map(fields))
            .collect()
    }
    let messages = file
        .message_type
        .iter()
        .filter(|message| message.name() != "Duration");
    let values = file.enum_type.iter().flat_map(|each| &each.value);
    let values = values.map(|value| format!("{} = {}", value.name(), value.number()));
    messages.flat_map(fields).chain(values).collect()
}

#[tokio::test]
async fn reflection_describes_the_same_messages_as_crossplanes_sdk() {
    let server = Server::start(&[]);
    let question = MessageRequest::FileContainingSymbol(SERVICES[0].into());
    let answer = reflect(server.channel().await, "v1", question).await;
    let MessageResponse::FileDescriptorResponse(files) = answer else {
        panic!("{answer:?}");
    };
    let ours = FileDescriptorProto::decode(&files.file_descriptor_proto[0][..]).unwrap();

    let sdk = FileDescriptorSet::decode(function_sdk_rust::proto::FILE_DESCRIPTOR_SET).unwrap();
    let theirs = sdk
        .file
        .iter()
        .find(|file| file.package == ours.package)
        .unwrap();
    assert_eq!(declarations(&ours), declarations(theirs));
}

#[tokio::test]
async fn calls_are_counted_under_the_go_sdks_names() {
    let server = Server::start(&[]);
    let channel = server.channel().await;
    for method in [V1, V1, V1BETA1] {
        call(channel.clone(), method, Bytes::new()).await.unwrap();
    }
    let metrics = server.metrics().await;
    assert!(metrics.contains("content-type: application/openmetrics-text"));
    for (service, calls) in SERVICES.into_iter().zip([2, 1]) {
        let labels =
            format!(r#"grpc_type="unary",grpc_service="{service}",grpc_method="RunFunction""#);
        for line in [
            format!("grpc_server_started_total{{{labels}}} {calls}"),
            format!("grpc_server_msg_received_total{{{labels}}} {calls}"),
            format!("grpc_server_msg_sent_total{{{labels}}} {calls}"),
            format!(r#"grpc_server_handled_total{{{labels},grpc_code="OK"}} {calls}"#),
            format!(r#"grpc_server_handled_total{{{labels},grpc_code="Internal"}} 0"#),
        ] {
            assert!(
                metrics.lines().any(|found| found == line),
                "no {line} in {metrics}"
            );
        }
    }
}
