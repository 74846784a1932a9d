//! The envelope of every checkpoint: a signature, a version, a length and a checksum around
//! MessagePack. `docs/checkpoints.md` gives the layout.

use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use serde::{Serialize, de::DeserializeOwned};

use crate::error::ensure;
use crate::{Error, Result};

const SIGNATURE: &[u8; 8] = b"SWITCHRS";
const HEADER: usize = 28;
const CHECKSUM: usize = 4;

/// What a checkpoint holds. Each kind has its own format version.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kind {
    /// At most 8 ASCII bytes.
    pub name: &'static str,
    pub version: u32,
}

impl Kind {
    /// Wraps `contents`. Fields are stored by name, so that later versions can add some.
    pub fn encode(self, contents: &impl Serialize) -> Vec<u8> {
        let payload = rmp_serde::to_vec_named(contents).expect("plain data always serialises");
        let mut bytes = SIGNATURE.to_vec();
        bytes.extend(format!("{:8}", self.name).bytes());
        bytes.extend(self.version.to_le_bytes());
        bytes.extend((payload.len() as u64).to_le_bytes());
        bytes.extend(payload);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Unwraps a checkpoint. The caller still has to check that its contents are possible.
    pub fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T> {
        let payload = verified_payload(bytes)?;
        let name = String::from_utf8_lossy(&bytes[8..16]);
        ensure!(Checkpoint: name.trim_end() == self.name,
            "this checkpoint holds a {}, and not a {}", name.trim_end(), self.name);
        let version = u32::from_le_bytes(field(bytes, 16));
        ensure!(Checkpoint: version <= self.version,
            "this checkpoint has format version {version}, which is newer than this release \
             reads ({}). Upgrade switchrs to open it.", self.version);
        rmp_serde::from_slice(payload).map_err(impossible)
    }
}

/// The error for a checkpoint whose checksum holds, but which switchrs cannot have written.
pub(crate) fn impossible(cause: impl std::fmt::Display) -> Error {
    Error::Checkpoint(format!("this checkpoint's contents are impossible: {cause}"))
}

fn field<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[start + index])
}

fn verified_payload(bytes: &[u8]) -> Result<&[u8]> {
    let size = bytes.len();
    ensure!(Checkpoint: SIGNATURE.starts_with(&bytes[..size.min(SIGNATURE.len())]),
        "this is not a switchrs checkpoint, or its start is damaged");
    ensure!(Checkpoint: size >= HEADER + CHECKSUM,
        "this checkpoint is truncated: it has only {size} bytes");
    let expected = u64::from_le_bytes(field(bytes, 20)).saturating_add((HEADER + CHECKSUM) as u64);
    ensure!(Checkpoint: size as u64 >= expected,
        "this checkpoint is truncated or damaged: it has {size} of {expected} bytes");
    let (body, checksum) = bytes.split_at(size - CHECKSUM);
    ensure!(Checkpoint: size as u64 == expected && checksum == crc32fast::hash(body).to_le_bytes(),
        "this checkpoint is damaged: its checksum does not match");
    Ok(&body[HEADER..])
}

/// Writes `bytes` so that `path` holds either its old contents or all of the new ones.
pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // Renaming onto a symbolic link would replace the link and leave its target stale.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let mut file = AtomicWriteFile::open(target)?;
        file.write_all(bytes)?;
        file.commit()
    };
    write().map_err(|source| io_error(path, source))
}

/// Reads the file at `path` with `parse`, naming the file in any error.
pub(crate) fn load<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|source| io_error(path, source))?;
    parse(&bytes).map_err(|error| Error::Checkpoint(format!("{}: {error}", path.display())))
}

fn io_error(path: &Path, source: std::io::Error) -> Error {
    let path = path.to_owned();
    Error::Io { path, source }
}
