//! The `gpress` command, run as users run it.

mod folder;
mod tools;
mod usage;

pub use folder::Folder;
