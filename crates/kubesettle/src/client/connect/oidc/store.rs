//! The kubeconfig file that defines a user, as the place where that user's tokens are kept.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tracing::debug;

use super::edit::with_settings;
use super::error::{OidcError, SaveError};
use super::tokens::Settings;
use crate::client::connect::kubeconfig_file;

const LOCK_LIMIT: Duration = Duration::from_secs(10);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Store {
    pub file: PathBuf,
    pub user: String,
}

/// The file `KUBECONFIG.lock`, which kubectl also creates while it writes (client-go's tools/clientcmd/loader.go).
pub struct Lock(PathBuf);

impl Drop for Lock {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.0));
    }
}

impl Store {
    /// The settings as they are in the file now.
    pub fn read(&self) -> Result<Settings, OidcError> {
        // A pipe can be read only once, and opening it again can block.
        if !self.file.is_file() {
            return Err(self.cannot_save(SaveError::NotAFile));
        }
        let mut users = kubeconfig_file::read(&self.file)?.into_iter().flat_map(|config| config.auth_infos);
        let provider = users.find(|named| named.name == self.user).and_then(|named| named.auth_info?.auth_provider);
        let provider = provider.ok_or_else(|| self.cannot_save(SaveError::ProviderRemoved))?;
        Ok(Settings(provider.config))
    }

    /// Takes the lock. It also fails if the file is not writable, so that no token is used up in vain.
    pub async fn lock(&self) -> Result<Lock, OidcError> {
        self.open().map_err(|error| self.cannot_save(error.into()))?;
        let path = self.file.with_added_extension("lock");
        let began = Instant::now();
        if path.exists() {
            debug!(file = %path.display(), "waiting for the kubeconfig's lock");
        }
        loop {
            match File::create_new(&path) {
                Ok(_) => return Ok(Lock(path)),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    return Err(self.cannot_save(SaveError::CannotLock { lock: path, reason: error }));
                }
                Err(_) if began.elapsed() >= LOCK_LIMIT => {
                    return Err(self.cannot_save(SaveError::Locked { lock: path }));
                }
                Err(_) => sleep(LOCK_POLL_INTERVAL).await,
            }
        }
    }

    pub fn save(&self, _lock: &Lock, changes: &[(&str, &str)]) -> Result<(), OidcError> {
        let save = || {
            let mut file = self.open()?;
            let mut old = Vec::new();
            file.read_to_end(&mut old)?;
            let new = with_settings(&old, &self.user, changes)?;
            Ok(overwrite(&mut file, old.len(), new.into_bytes())?)
        };
        save().map_err(|error| self.cannot_save(error))
    }

    fn open(&self) -> io::Result<File> {
        File::options().read(true).write(true).open(&self.file)
    }

    fn cannot_save(&self, reason: SaveError) -> OidcError {
        OidcError::CannotSave { file: self.file.clone(), reason }
    }
}

/// Writes in place, which keeps the file's owner, permissions, links and mounts. `file` must be at its end.
///
/// The file first grows by blank lines and is cut last. So a full disk leaves the old content, and a program that
/// reads it meanwhile never finds it empty.
fn overwrite(file: &mut File, old_length: usize, mut content: Vec<u8>) -> io::Result<()> {
    let new_length = content.len();
    file.write_all(&vec![b'\n'; new_length.saturating_sub(old_length)])?;
    content.resize(new_length.max(old_length), b'\n');
    file.rewind()?;
    file.write_all(&content)?;
    file.set_len(new_length as u64)?;
    file.sync_all()
}
