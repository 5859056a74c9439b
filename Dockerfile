# The function's runtime image, for amd64 or arm64. scripts/build-packages.sh
# assembles the same image without Docker.
FROM rust:1.95-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /src
COPY . .
RUN cargo build --locked --profile dist

FROM scratch
COPY --from=build /src/target/dist/function-kubernetes-cluster /
USER 65532:65532
EXPOSE 9443
ENTRYPOINT ["/function-kubernetes-cluster"]
