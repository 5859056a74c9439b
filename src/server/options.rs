use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};

/// The flags that Crossplane and its tools expect of every function.
#[derive(Args, Debug)]
pub struct Options {
    /// Log every call
    #[arg(short, long, env = "DEBUG", value_parser = FalseyValueParser::new())]
    pub(super) debug: bool,

    /// Where to serve gRPC; with no host, on every interface
    #[arg(long, value_name = "HOST:PORT", default_value = ":9443")]
    pub(super) address: String,

    /// Which kind of address to listen on
    #[arg(long, value_enum, default_value_t = Network::Tcp)]
    pub(super) network: Network,

    /// The folder of tls.crt, tls.key and ca.crt, for mutual TLS
    #[arg(long, value_name = "DIR", env = "TLS_SERVER_CERTS_DIR")]
    #[arg(alias = "tls-server-certs-dir")]
    pub(super) tls_certs_dir: Option<PathBuf>,

    /// Serve anyone, without TLS, as `crossplane render` needs; overrides --tls-certs-dir
    #[arg(long)]
    pub(super) insecure: bool,

    /// The largest request to accept, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 32)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(super) max_recv_message_size: u16,

    /// Where to serve Prometheus metrics; empty turns them off
    #[arg(
        long,
        value_name = "HOST:PORT",
        env = "METRICS_ADDRESS",
        default_value = ":8080"
    )]
    pub(super) metrics_address: String,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum Network {
    Tcp,
    Tcp4,
    Tcp6,
}

impl Network {
    pub(super) fn listen(self, address: &str) -> anyhow::Result<tokio::net::TcpListener> {
        let listener = TcpListener::bind(&self.resolve(address)?[..])?;
        listener.set_nonblocking(true)?;
        Ok(listener.try_into()?)
    }

    /// The addresses to try, in order.
    fn resolve(self, address: &str) -> anyhow::Result<Vec<SocketAddr>> {
        let mut found: Vec<SocketAddr> = match address.strip_prefix(':') {
            // The IPv6 wildcard takes IPv4 as well, but not every host has IPv6.
            Some(port) => {
                let port = port.parse().context("expected a port from 0 to 65535")?;
                vec![([0_u16; 8], port).into(), ([0_u8; 4], port).into()]
            }
            None => address
                .to_socket_addrs()
                .context("expected HOST:PORT or :PORT")?
                .collect(),
        };
        found.retain(|address| match self {
            Self::Tcp => true,
            Self::Tcp4 => address.is_ipv4(),
            Self::Tcp6 => address.is_ipv6(),
        });
        ensure!(!found.is_empty(), "--network rules that address out");
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::Network;

    fn resolved(network: Network, address: &str) -> String {
        match network.resolve(address) {
            Ok(found) => format!("{found:?}"),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_bare_port_means_every_interface_of_the_network() {
        assert_eq!(resolved(Network::Tcp, ":9443"), "[[::]:9443, 0.0.0.0:9443]");
        assert_eq!(resolved(Network::Tcp4, ":9443"), "[0.0.0.0:9443]");
        assert_eq!(resolved(Network::Tcp6, ":9443"), "[[::]:9443]");
    }

    #[test]
    fn a_bad_address_is_refused_with_the_right_form() {
        assert_eq!(
            resolved(Network::Tcp, "9443"),
            "expected HOST:PORT or :PORT"
        );
        assert_eq!(
            resolved(Network::Tcp, ":70000"),
            "expected a port from 0 to 65535"
        );
        assert_eq!(
            resolved(Network::Tcp4, "[::1]:9443"),
            "--network rules that address out"
        );
    }
}
