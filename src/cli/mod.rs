//! The command line: a thin layer over the library, with one module a subcommand.

mod args;
mod bench;
mod compare;
mod compress;
mod decompress;
mod devices;
mod index;
mod info;
mod input;
mod npy;
mod output;
mod plot;
mod progress;
mod region;
mod report;
#[cfg(unix)]
mod signals;
mod sweep;
mod values;
mod zfp;

use std::env;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use clap::error::ErrorKind;

/// Compression for scientific arrays and tensors, on any GPU or on the CPU
#[derive(Parser)]
#[command(name = "gpress", version)]
enum Command {
    /// Compress a .npy file or raw values
    Compress(compress::Compress),
    /// Restore an array, or a region of it, from a .gpz container or a zfp stream
    Decompress(decompress::Decompress),
    /// Check a compressed file and describe it
    Info(info::Info),
    /// List the GPUs and the CPU, the best first
    Devices,
    /// Measure how far one array is from another; either may be compressed
    Compare(compare::Compare),
    /// Tabulate ratio against error over many settings, to choose one
    Sweep(sweep::Sweep),
    /// Verify round trips and measure their speed
    Bench(bench::Bench),
    /// Take the `zfp` command's flags and write its files
    Zfp(zfp::Zfp),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Compress(command) => command.run(),
            Self::Decompress(command) => command.run(),
            Self::Info(command) => command.run(),
            Self::Devices => devices::run(),
            Self::Compare(command) => command.run(),
            Self::Sweep(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Zfp(command) => command.run(),
        }
    }
}

/// Runs the command. A failure is one line, with status 2 for a wrong usage and 1 otherwise.
pub fn main() -> ExitCode {
    #[cfg(unix)]
    signals::install();
    quiet_mesa();
    // At `debug` naga describes every expression, which would bury our own lines.
    let filter = env_logger::Env::new().filter_or("GPRESS_LOG", "off");
    env_logger::Builder::new()
        .filter_module("naga", log::LevelFilter::Off)
        .parse_env(filter)
        .init();
    match Command::try_parse().map(Command::run) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => fail(&format!("{error:#}"), 1),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(help) if help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            help.exit()
        }
        Err(misuse) => {
            // clap's cause and tips, without the summary of usage that follows them.
            let text = misuse.to_string();
            let is_cause =
                |part: &&str| !part.starts_with("Usage:") && !part.starts_with("For more");
            let cause: Vec<_> = text.split("\n\n").take_while(is_cause).collect();
            fail(cause.join("; ").trim_start_matches("error: "), 2)
        }
    }
}

/// Outside a desktop session, Mesa's device-selection layer prints an error as it looks for one.
fn quiet_mesa() {
    if cfg!(target_os = "linux") && env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has been started yet.
        unsafe { env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn fail(message: &str, status: u8) -> ExitCode {
    let words: Vec<_> = message.split_whitespace().collect();
    eprintln!("gpress: {}", words.join(" "));
    ExitCode::from(status)
}

/// Whether `path` ends in `extension`, in either case.
fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Whether `path` stands for standard input or output.
fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}
