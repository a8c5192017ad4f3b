//! What the file system and its open files share.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};
use howdah_store::Path;
use parking_lot::Mutex;

use crate::datanode::IdleSockets;
use crate::datanode::messages::{BlockAccess, ClientAccess};
use crate::kms::{Cipher, FileEncryption, Keys};
use crate::messages::{
    BlockId, Blocks, BlocksAnswer, BlocksRequest, Defaults, DefaultsAnswer, Named, Permission, Status, StatusAnswer,
    TransferKey, TransferKeyAnswer,
};
use crate::missing;
use crate::rpc::{self, TokenMessage};
use crate::settings::Settings;
use crate::write::Keeper;

/// One client of one HDFS. It connects when it is first needed.
pub(crate) struct Connection {
    pub name_node: rpc::Client,
    pub settings: Settings,
    /// The name under which the NameNode leases files to this client.
    pub client: String,
    pub keeper: Keeper,
    pub idle: IdleSockets,
    keys: Keys,
    defaults: OnceLock<Defaults>,
    transfer_key: Mutex<Option<TransferKey>>,
}

impl Connection {
    pub fn new(authority: &str, conf: &Configuration) -> Result<Self> {
        let name_node = rpc::Client::name_node(conf, authority)?;
        Ok(Self {
            settings: Settings::new(conf, name_node.identity().is_secure())?,
            name_node,
            client: format!("DFSClient_howdah_{:016x}", getrandom::u64().map_err(Error::msg)?),
            keeper: Keeper::default(),
            idle: IdleSockets::default(),
            keys: Keys::new(conf, authority),
            defaults: OnceLock::new(),
            transfer_key: Mutex::new(None),
        })
    }

    pub fn status(&self, path: &Path) -> Result<Option<Status>> {
        let request = Named { name: name(path)?.to_owned() };
        match self.name_node.call_or_exception::<StatusAnswer>("getFileInfo", &request)? {
            Ok(answer) => Ok(answer.status),
            // The NameNode reports a path that leads through a file as a matter of access.
            Err(exception) if exception.message.contains("is not a directory") => Ok(None),
            Err(exception) => Err(exception.into_error()),
        }
    }

    /// The blocks of a file from `offset` on.
    pub fn blocks(&self, path: &Path, offset: u64) -> Result<Blocks> {
        let request = BlocksRequest::from(name(path)?, offset);
        match self.name_node.call_or_exception::<BlocksAnswer>("getBlockLocations", &request)? {
            Ok(answer) => Ok(answer.blocks),
            // The NameNode calls a directory "not found" too.
            Err(exception) => Err(match self.status(path)? {
                None => missing(path),
                Some(status) if status.is_dir() => Error::msg(format!("{path}: Is a directory")),
                Some(_) => exception.into_error(),
            }),
        }
    }

    /// All the blocks of a file. Fails if the last is open and is known to hold bytes, which a reader would miss.
    pub fn finished_blocks(&self, path: &Path) -> Result<Blocks> {
        let located = self.blocks(path, 0)?;
        let has_bytes = located.last.as_ref().is_some_and(|last| last.id.length > 0);
        if located.is_open && !located.is_last_block_complete && has_bytes {
            return Err(Error::msg(format!("{path} is still being written, and howdah cannot read its last block"))
                .with_hint(
                    "wait for its writer to close it; if that has died, run: hdfs debug recoverLease -path FILE",
                ));
        }
        Ok(located)
    }

    /// The NameNode's defaults, which are asked for once.
    pub fn defaults(&self) -> Result<&Defaults> {
        if let Some(defaults) = self.defaults.get() {
            return Ok(defaults);
        }
        let answer: DefaultsAnswer = self.name_node.call("getServerDefaults", &())?;
        Ok(self.defaults.get_or_init(|| answer.defaults))
    }

    /// The mode of a new file or directory.
    pub fn masked(&self, mode: u32) -> Permission {
        Permission { bits: mode & 0o777 & !self.settings.umask }
    }

    /// The cipher of a file, if it is in an encryption zone.
    pub fn cipher(&self, path: &Path, encryption: Option<&FileEncryption>) -> Result<Option<Cipher>> {
        encryption.map(|encryption| self.keys.cipher(&self.name_node, encryption).context(|| path)).transpose()
    }

    /// What shows a DataNode that this client may use `block`.
    pub fn access(&self, block: BlockId, token: &TokenMessage) -> ClientAccess {
        ClientAccess { access: BlockAccess { block, token: token.clone() }, client: self.client.clone() }
    }

    /// The key for connections to DataNodes, if the cluster has `dfs.encrypt.data.transfer`.
    pub fn transfer_key(&self) -> Result<Option<TransferKey>> {
        if !self.defaults()?.encrypts_transfers {
            return Ok(None);
        }
        let mut key = self.transfer_key.lock();
        let is_valid =
            |key: &TransferKey| SystemTime::now() < SystemTime::UNIX_EPOCH + Duration::from_millis(key.expiry);
        if !key.as_ref().is_some_and(is_valid) {
            *key = self.name_node.call::<TransferKeyAnswer>("getDataEncryptionKey", &())?.key;
        }
        Ok(key.clone())
    }

    /// Makes the next connection ask for a new key. Returns whether the cluster uses such keys.
    pub fn forget_transfer_key(&self) -> bool {
        *self.transfer_key.lock() = None;
        self.defaults.get().is_some_and(|defaults| defaults.encrypts_transfers)
    }
}

/// `path` as the NameNode takes it.
pub(crate) fn name(path: &Path) -> Result<&str> {
    let text = path.as_std().to_str().ok_or_else(|| Error::msg(format!("{path}: names on HDFS must be UTF-8")))?;
    if text.contains(':') {
        return Err(Error::msg(format!("Pathname {text} from {path} is not a valid DFS filename: it holds a colon")));
    }
    Ok(text)
}
