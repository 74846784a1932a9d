//! Everything that can go wrong, in words that name the cause and the place.

use std::path::PathBuf;

/// The result of a call that can be refused.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is outside its domain, or has the wrong shape.
    #[error("{0}")]
    Invalid(String),
    /// A request is past a documented limit.
    #[error("{0}")]
    TooLarge(String),
    /// A checkpoint is truncated, damaged, of another kind or from a newer release.
    #[error("{0}")]
    Checkpoint(String),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the operating system said.
        source: std::io::Error,
    },
    /// The watcher of a [`Control`](crate::Control) asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// Returns [`Error::Invalid`], or the variant named first, unless the condition holds.
macro_rules! ensure {
    ($variant:ident: $condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::$variant(format!($($message)+))),
        }
    };
    ($condition:expr, $($message:tt)+) => {
        $crate::error::ensure!(Invalid: $condition, $($message)+)
    };
}
pub(crate) use ensure;
