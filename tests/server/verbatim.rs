//! A gRPC client that sends and receives bytes as they are.

use bytes::{Buf, BufMut, Bytes};
use tokio_stream::Stream;
use tonic::client::Grpc;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::Channel;
use tonic::{Request, Status};

pub const V1: &str = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction";

pub async fn call(channel: Channel, method: &str, request: Bytes) -> Result<Bytes, Status> {
    call_with(channel, method, tokio_stream::once(request)).await
}

/// The call stays under way until `request` ends.
pub async fn call_with(
    channel: Channel,
    method: &str,
    request: impl Stream<Item = Bytes> + Send + 'static,
) -> Result<Bytes, Status> {
    let mut grpc = Grpc::new(channel);
    grpc.ready()
        .await
        .map_err(|error| Status::unavailable(error.to_string()))?;
    let reply = grpc.client_streaming(Request::new(request), method.parse().unwrap(), Verbatim);
    Ok(reply.await?.into_inner())
}

pub struct Verbatim;

impl Codec for Verbatim {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, item: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(item);
        Ok(())
    }
}

impl Decoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
