//! The test suite.

#[cfg(feature = "cli")]
mod command;
mod common;
mod cpu;
mod cuda;
mod library;
mod reference;
