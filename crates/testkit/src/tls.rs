//! A small HTTPS server on loopback, for a kubelet, a webhook or a proxy.

use std::sync::Arc;

use anyhow::Result;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};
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

    pub async fn body(&mut self) -> Result<Vec<u8>> {
        let mut body = vec![0; self.header("Content-Length").unwrap_or("0").parse()?];
        self.stream.read_exact(&mut body).await?;
        Ok(body)
    }

    pub async fn reply(self, content_type: &str, body: &str) -> Result<()> {
        self.respond(200, &format!("Content-Type: {content_type}\r\n"), body).await
    }

    /// Each of the `headers` must end its line.
    pub async fn respond(mut self, code: u16, headers: &str, body: &str) -> Result<()> {
        let status = http::StatusCode::from_u16(code)?;
        let length = body.len();
        let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\n{headers}Content-Length: {length}");
        self.stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await?;
        Ok(self.stream.shutdown().await?)
    }
}

pub async fn read_head(stream: &mut (impl AsyncBufRead + Unpin)) -> Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await? > 0 {}
    Ok(head)
}

/// Returns the port.
pub fn serve<F: Future<Output = Result<()>> + Send>(
    api: &Api,
    identity: &Identity,
    answer: impl Fn(Exchange) -> F + Clone + Send + 'static,
) -> Result<u16> {
    let chain = CertificateDer::pem_slice_iter(identity.certificate.as_bytes()).collect::<Result<_, _>>()?;
    let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?;
    #[allow(deprecated, reason = "ring lacks post-quantum algorithms, but kube already builds it and this is loopback")]
    let provider = tokio_rustls::rustls::crypto::ring::default_provider();
    // `with_single_cert` would refuse some of the invalid certificates that tests serve.
    let resolver = SingleCertAndKey::from(CertifiedKey::new(chain, provider.key_provider.load_private_key(key)?));
    let config = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
    let acceptor = TlsAcceptor::from(Arc::new(config.with_no_client_auth().with_cert_resolver(Arc::new(resolver))));
    let listener = api.runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let port = listener.local_addr()?.port();
    api.runtime.spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            let acceptor = acceptor.clone();
            let answer = answer.clone();
            tokio::spawn(async move {
                let mut stream = BufReader::new(acceptor.accept(connection).await?);
                let head = read_head(&mut stream).await?;
                answer(Exchange { head, stream }).await
            });
        }
    });
    Ok(port)
}
