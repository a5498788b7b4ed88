//! The one thing that the API server asks of a kubelet here: a container's log.

use std::sync::Arc;

use anyhow::{Context, Result};
use http::Method;
use kube::Client;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::script;
use crate::api::send;
use crate::{Api, Identity};

/// Returns the port on loopback.
pub fn serve(api: &Api, identity: &Identity) -> Result<u16> {
    let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes())?;
    let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?;
    #[allow(deprecated, reason = "ring lacks post-quantum algorithms, but kube already builds it and this is loopback")]
    let provider = tokio_rustls::rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
    let config = config.with_no_client_auth().with_single_cert(vec![certificate], key)?;
    let (acceptor, client) = (TlsAcceptor::from(Arc::new(config)), api.client.clone());
    let listener = api.runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let port = listener.local_addr()?.port();
    api.runtime.spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            tokio::spawn(answer(connection, acceptor.clone(), client.clone()));
        }
    });
    Ok(port)
}

/// To `GET /containerLogs/NAMESPACE/POD/CONTAINER?…`. Every instance of every container has printed the same.
async fn answer(connection: TcpStream, acceptor: TlsAcceptor, client: Client) -> Result<()> {
    let mut stream = BufReader::new(acceptor.accept(connection).await?);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await? > 0 {}
    let mut path = head.split('/').skip(2);
    let (namespace, name) = path.next().zip(path.next()).context("not a request for a log")?;
    let pod = send(&client, Method::GET, &format!("/api/v1/namespaces/{namespace}/pods/{name}"), None).await?;
    let log = script::log(&pod);
    let reply = format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{log}", log.len());
    stream.write_all(reply.as_bytes()).await?;
    Ok(stream.shutdown().await?)
}
