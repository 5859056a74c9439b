use std::fs;

use tempfile::TempDir;
use tokio::net::TcpStream;
use tonic::transport::{ClientTlsConfig, Endpoint};

use crate::answers;
use crate::process::Authority::{First, Second};
use crate::process::{Server, command, connect};

/// Under TLS 1.3 a client hears of its refusal only after it has connected, so this makes a call.
async fn admits(server: &Server, client: ClientTlsConfig) -> bool {
    match connect(server.address().await, client).await {
        Ok(channel) => answers(&channel).await,
        Err(_) => false,
    }
}

async fn admits_plain_text(server: &Server) -> bool {
    let endpoint = Endpoint::from_shared(format!("http://{}", server.address().await));
    answers(&endpoint.unwrap().connect_lazy()).await
}

/// A file's name, bad contents for it, and what the user is told.
fn bad_files() -> [(&'static str, Vec<u8>, &'static str); 6] {
    [
        (
            "tls.key",
            Second.file("tls.key"),
            "tls.key is not the key of tls.crt",
        ),
        (
            "tls.key",
            First.file("tls.key")[..900].into(),
            "tls.key is not an unencrypted PEM private key",
        ),
        ("tls.crt", First.file("expired.crt"), "tls.crt has expired"),
        (
            "tls.crt",
            b"nonsense".into(),
            "tls.crt is not a PEM certificate",
        ),
        ("ca.crt", Vec::new(), "ca.crt is not a PEM certificate"),
        (
            "ca.crt",
            First.file("tls.key"),
            "ca.crt is not a PEM certificate",
        ),
    ]
}

#[tokio::test]
async fn only_a_client_with_a_certificate_from_our_authority_is_admitted() {
    assert!(
        First
            .file("tls.key")
            .starts_with(b"-----BEGIN RSA PRIVATE KEY-----")
    );
    let server = Server::start(&[]);

    assert!(!admits(&server, First.trust()).await);
    server.logged("error", "peer sent no certificates").await;
    assert!(!admits(&server, First.trust().identity(Second.identity())).await);
    server
        .logged("error", "invalid peer certificate: BadSignature")
        .await;
    assert!(!admits_plain_text(&server).await);

    assert!(admits(&server, First.client()).await);
}

#[tokio::test]
async fn insecure_serves_plain_text_even_with_certificates_at_hand() {
    assert!(admits_plain_text(&Server::start(&["--insecure"])).await);
}

#[tokio::test]
async fn a_client_that_never_shakes_hands_holds_up_nobody() {
    let server = Server::start(&["--debug"]);
    let _silent = TcpStream::connect(server.address().await).await.unwrap();
    assert!(admits(&server, First.client()).await);
    let gave_up = "client left before the TLS handshake";
    assert!(!server.log().iter().any(|entry| entry["message"] == gave_up));
}

#[tokio::test]
async fn renewed_certificates_serve_new_connections_and_old_connections_live_on() {
    let server = Server::start(&[]);
    let old = server.channel().await;
    assert!(answers(&old).await);

    Second.install(server.certificates.path());
    assert!(admits(&server, Second.client()).await);
    assert!(!admits(&server, Second.trust().identity(First.identity())).await);
    assert!(answers(&old).await);
}

#[tokio::test]
async fn a_bad_renewal_leaves_the_old_certificates_serving() {
    let server = Server::start(&[]);
    server.address().await;
    let folder = server.certificates.path();
    for (name, contents, complaint) in bad_files() {
        First.install(folder);
        fs::write(folder.join(name), contents).unwrap();
        assert!(admits(&server, First.client()).await, "{complaint}");
        server.logged("error", complaint).await;
    }
    fs::remove_file(folder.join("tls.key")).unwrap();
    assert!(admits(&server, First.client()).await);

    Second.install(folder);
    assert!(admits(&server, Second.client()).await);
}

#[test]
fn bad_certificates_at_start_up_are_named() {
    let folder = TempDir::new().unwrap();
    let complaint_at_start = || {
        let flags = ["--tls-certs-dir", folder.path().to_str().unwrap()];
        let output = command(&flags).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(complaint_at_start().contains("tls.crt: No such file"));
    for (name, contents, complaint) in bad_files() {
        First.install(folder.path());
        fs::write(folder.path().join(name), contents).unwrap();
        let said = complaint_at_start();
        assert!(said.trim_end().ends_with(complaint), "{said}");
    }
}

#[test]
fn with_no_certificates_it_does_not_fall_back_to_plain_text() {
    let output = command(&[]).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        said.contains("--tls-certs-dir") && said.contains("--insecure"),
        "{said}"
    );
}
