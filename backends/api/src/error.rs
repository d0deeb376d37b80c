//! The one error type of every gpress crate.

/// The result of any gpress call.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong: a kind for programs, and one line that names the cause for people.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The classes of failure that a caller may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A shape, parameter or buffer that makes no sense for the call.
    InvalidArgument,
    /// A value that the chosen codec and format would not give back as promised.
    UnsupportedValue,
    /// Compressed data that is truncated, damaged or of an unknown format.
    Corrupt,
    /// A size past what the format or the device allows.
    Limit,
    /// The host or the device has too little memory.
    OutOfMemory,
    /// The backend or device that was asked for is not there.
    Unavailable,
    /// The device or its driver failed.
    Device,
    /// Reading or writing failed.
    Io,
}

impl Error {
    /// An error with a one-line message.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// An [`ErrorKind::InvalidArgument`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// An [`ErrorKind::Corrupt`].
    pub fn corrupt(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Corrupt, message)
    }

    /// An [`ErrorKind::Device`].
    pub fn device(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Device, message)
    }

    /// An [`ErrorKind::Limit`] that gives the asked and the allowed amount of `what`.
    pub fn limit(what: &str, asked: u64, allowed: u64) -> Self {
        Self::new(ErrorKind::Limit, format!("{what}: {asked} is over the limit of {allowed}"))
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, error.to_string())
    }
}

impl From<std::collections::TryReserveError> for Error {
    fn from(error: std::collections::TryReserveError) -> Self {
        Self::new(ErrorKind::OutOfMemory, error.to_string())
    }
}
