//! The `gpress` command, run as users run it.

mod folder;
mod usage;

pub use folder::Folder;
