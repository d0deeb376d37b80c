//! Keeping the block index of a bare zfp stream in a file beside it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use gpress::Reader;
use gpress::zfp::Format;

use super::input::Input;
use super::output::Output;

#[derive(Args)]
pub struct IndexArgs {
    /// Keep the block index of a bare variable-rate zfp stream here, so that only the first read
    /// has to skim the stream. The file is read if it exists, and written if not
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
}

impl IndexArgs {
    pub fn is_given(&self) -> bool {
        self.index.is_some()
    }

    /// A reader of `stream` that uses the index, if one is asked for and the stream needs one.
    pub fn reader<'a>(&self, stream: &'a [u8], format: Format) -> Result<Reader<'a>> {
        let index = match &self.index {
            None => None,
            Some(path) if path.exists() => {
                let saved = Input::open(path)?.into_bytes(u64::MAX)?;
                Some(
                    format
                        .load_index(stream, &saved)
                        .with_context(|| path.display().to_string())?,
                )
            }
            Some(path) => {
                let index = format.build_index(stream)?;
                if let Some(index) = &index {
                    Output::create(path, false)?.commit_with(&format.save_index(stream, index)?)?;
                }
                index
            }
        };
        let reader = Reader::with_format(stream, format)?;
        Ok(match index {
            Some(index) => reader.with_index(index)?,
            None => reader,
        })
    }
}
