//! The real binary, serving on loopback ports of its own choosing.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;
use tempfile::TempDir;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};

/// Only a hung server takes this long, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

/// Two unrelated certificate authorities.
#[derive(Clone, Copy)]
pub enum Authority {
    First,
    Second,
}

impl Authority {
    pub fn file(self, name: &str) -> Vec<u8> {
        let folder = match self {
            Self::First => "tests/server/test-only-certs/first",
            Self::Second => "tests/server/test-only-certs/second",
        };
        fs::read(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join(folder)
                .join(name),
        )
        .unwrap()
    }

    pub fn install(self, folder: &Path) {
        for name in ["tls.crt", "tls.key", "ca.crt"] {
            fs::write(folder.join(name), self.file(name)).unwrap();
        }
    }

    pub fn trust(self) -> ClientTlsConfig {
        ClientTlsConfig::new()
            .domain_name("function.test")
            .ca_certificate(Certificate::from_pem(self.file("ca.crt")))
    }

    pub fn identity(self) -> Identity {
        Identity::from_pem(self.file("client.crt"), self.file("client.key"))
    }

    pub fn client(self) -> ClientTlsConfig {
        self.trust().identity(self.identity())
    }
}

/// The binary with a clean environment, kept off the default ports.
pub fn command(flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_function-kubernetes-cluster"));
    command
        .env_clear()
        .env("METRICS_ADDRESS", "127.0.0.1:0")
        .args(flags);
    if !flags.contains(&"--address") {
        command.args(["--address", "127.0.0.1:0"]);
    }
    command
}

pub async fn connect(address: SocketAddr, tls: ClientTlsConfig) -> anyhow::Result<Channel> {
    let endpoint = Endpoint::from_shared(format!("https://{address}"))?;
    Ok(endpoint.tls_config(tls)?.connect().await?)
}

async fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(found) = attempt() {
            return Some(found);
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    None
}

pub struct Server {
    pub process: Child,
    pub certificates: TempDir,
    log: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Starts it as Crossplane does, with the first authority's certificates in the environment.
    pub fn start(flags: &[&str]) -> Self {
        let certificates = TempDir::new().unwrap();
        Authority::First.install(certificates.path());
        let (output, input) = std::io::pipe().unwrap();
        let process = command(flags)
            .env("TLS_SERVER_CERTS_DIR", certificates.path())
            .stdin(Stdio::null())
            .stdout(input.try_clone().unwrap())
            .stderr(input)
            .spawn()
            .unwrap();
        let log = Arc::<Mutex<Vec<String>>>::default();
        let lines = log.clone();
        thread::spawn(move || {
            for line in BufReader::new(output).lines() {
                lines.lock().unwrap().push(line.unwrap());
            }
        });
        Self {
            process,
            certificates,
            log,
        }
    }

    /// Everything it has written so far, all of which must be JSON.
    pub fn log(&self) -> Vec<Value> {
        let lines = self.log.lock().unwrap().clone();
        let parse = |line: &String| serde_json::from_str(line).expect(line);
        lines.iter().map(parse).collect()
    }

    /// Waits for the first entry that has the given text in a field.
    pub async fn logged(&self, field: &str, text: &str) -> Value {
        let entry = eventually(|| self.log().into_iter().find(|entry| entry[field] == text)).await;
        entry.unwrap_or_else(|| panic!("no {field} {text:?} in {:#?}", self.log()))
    }

    async fn announced(&self, message: &str) -> SocketAddr {
        let entry = self.logged("message", message).await;
        entry["address"].as_str().unwrap().parse().unwrap()
    }

    pub async fn address(&self) -> SocketAddr {
        self.announced("serving").await
    }

    pub async fn channel(&self) -> Channel {
        connect(self.address().await, Authority::First.client())
            .await
            .unwrap()
    }

    /// The whole HTTP response from `/metrics`.
    pub async fn metrics(&self) -> String {
        let mut connection = TcpStream::connect(self.announced("serving metrics").await).unwrap();
        connection
            .write_all(b"GET /metrics HTTP/1.0\r\n\r\n")
            .unwrap();
        let mut response = String::new();
        connection.read_to_string(&mut response).unwrap();
        response
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    pub async fn exited(&mut self) -> ExitStatus {
        let status = eventually(|| self.process.try_wait().unwrap()).await;
        self.logged("message", "stopped").await;
        status.expect("the server should have exited")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process
            .kill()
            .and_then(|()| self.process.wait())
            .unwrap();
    }
}
