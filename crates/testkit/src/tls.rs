//! A small HTTPS server on loopback, for what the API server calls: a kubelet or a webhook.

use std::sync::Arc;

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::server::TlsStream;

use crate::{Api, Identity};

/// A request whose head has been read.
pub struct Exchange {
    pub head: String,
    pub stream: BufReader<TlsStream<TcpStream>>,
}

impl Exchange {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub async fn reply(mut self, content_type: &str, body: &str) -> Result<()> {
        let head = format!("Connection: close\r\nContent-Type: {content_type}\r\nContent-Length: {}", body.len());
        self.stream.write_all(format!("HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}").as_bytes()).await?;
        Ok(self.stream.shutdown().await?)
    }
}

/// Returns the port.
pub fn serve<F: Future<Output = Result<()>> + Send>(
    api: &Api,
    identity: &Identity,
    answer: impl Fn(Exchange) -> F + Clone + Send + 'static,
) -> Result<u16> {
    let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes())?;
    let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?;
    #[allow(deprecated, reason = "ring lacks post-quantum algorithms, but kube already builds it and this is loopback")]
    let provider = tokio_rustls::rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
    let acceptor = TlsAcceptor::from(Arc::new(config.with_no_client_auth().with_single_cert(vec![certificate], key)?));
    let listener = api.runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let port = listener.local_addr()?.port();
    api.runtime.spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            let (acceptor, answer) = (acceptor.clone(), answer.clone());
            tokio::spawn(async move {
                let (mut head, mut stream) = (String::new(), BufReader::new(acceptor.accept(connection).await?));
                while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await? > 0 {}
                answer(Exchange { head, stream }).await
            });
        }
    });
    Ok(port)
}
