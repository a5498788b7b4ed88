//! A forward proxy on loopback, of the kind that `HTTPS_PROXY` names.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use tokio::io::{AsyncWriteExt, BufReader, copy, copy_bidirectional, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;

use crate::Api;
use crate::tls::read_head;

/// It takes every `CONNECT` to one port on loopback, whatever host was asked for.
pub struct Tunnel {
    port: u16,
    heads: Arc<Mutex<Vec<String>>>,
    freezes: Arc<Notify>,
}

impl Tunnel {
    pub(crate) fn start(api: &Api, destination: u16) -> Result<Self> {
        let listener = api.runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
        let tunnel = Self { port: listener.local_addr()?.port(), heads: Arc::default(), freezes: Arc::default() };
        let heads = tunnel.heads.clone();
        let freezes = tunnel.freezes.clone();
        api.runtime.spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                let heads = heads.clone();
                let frozen = freezes.clone().notified_owned();
                tokio::spawn(async move {
                    let mut client = BufReader::new(connection);
                    let head = read_head(&mut client).await?;
                    heads.lock().unwrap_or_else(PoisonError::into_inner).push(head);
                    let mut server = TcpStream::connect(("127.0.0.1", destination)).await?;
                    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
                    tokio::select! {
                        ended = copy_bidirectional(&mut client, &mut server) => ended.map(drop),
                        // Until the client hangs up.
                        () = frozen => copy(&mut client, &mut sink()).await.map(drop),
                    }?;
                    anyhow::Ok(())
                });
            }
        });
        Ok(tunnel)
    }

    /// Its host and port.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Open connections stay open, but carry no more data. New connections work.
    pub fn freeze(&self) {
        self.freezes.notify_waiters();
    }

    /// The heads of the requests since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.heads.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
