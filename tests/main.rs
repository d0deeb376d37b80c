//! The test suite.

#[cfg(feature = "cli")]
mod command;
mod common;
mod conformance;
mod cpu;
mod cuda;
mod embedding;
mod library;
mod reference;
