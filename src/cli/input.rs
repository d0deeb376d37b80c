//! Bytes from a file or a pipe.

use std::fs::File;
use std::io::{self, Chain, Cursor, IsTerminal, Read};
use std::ops::Deref;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gpress::Reader;
use memmap2::Mmap;

use super::{is_standard_stream, npy};

/// Enough to tell every format apart, and for the longest zfp header.
const HEAD_BYTES: u64 = 24;

/// An open input: a mapped file, or anything else that can be read once from start to end.
pub struct Input {
    name: String,
    source: Source,
}

enum Source {
    Mapped(Cursor<Mmap>),
    /// The first bytes have been taken out to be looked at.
    Pipe(Chain<Cursor<Vec<u8>>, Box<dyn Read>>),
}

/// All of an input in memory.
pub enum Bytes {
    Mapped { map: Mmap, start: usize },
    Owned(Vec<u8>),
}

impl Input {
    /// Opens `path`; `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let (name, source) = if is_standard_stream(path) {
            ensure!(!io::stdin().is_terminal(), "standard input is a terminal, not a pipe");
            ("standard input".to_owned(), Source::pipe(io::stdin()))
        } else {
            (path.display().to_string(), Source::file(path))
        };
        let source = source.with_context(|| format!("cannot read {name}"))?;
        Ok(Self { name, source })
    }

    /// What messages call the input.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first bytes, to recognise the format by.
    pub fn head(&self) -> &[u8] {
        match &self.source {
            Source::Mapped(map) => map.get_ref(),
            Source::Pipe(pipe) => pipe.get_ref().0.get_ref(),
        }
    }

    /// What has not been read yet, unless this is a pipe.
    pub fn mapped(&self) -> Option<&[u8]> {
        match &self.source {
            Source::Mapped(map) => Some(&map.get_ref()[map.position() as usize..]),
            Source::Pipe(_) => None,
        }
    }

    /// What has not been read yet. Of a pipe, at most `limit` bytes are taken.
    pub fn into_bytes(self, limit: u64) -> Result<Bytes> {
        match self.source {
            Source::Mapped(map) => {
                Ok(Bytes::Mapped { start: map.position() as usize, map: map.into_inner() })
            }
            Source::Pipe(pipe) => {
                let mut bytes = Vec::new();
                let read = pipe.take(limit).read_to_end(&mut bytes);
                read.with_context(|| format!("cannot read {}", self.name))?;
                Ok(Bytes::Owned(bytes))
            }
        }
    }

    /// Opens a container, or a zfp stream that has a header.
    pub fn compressed(&mut self) -> Result<Reader<'_>> {
        let name = &self.name;
        ensure!(
            !self.head().starts_with(npy::MAGIC),
            "{name} is a .npy file, not a compressed one"
        );
        let reader = match &mut self.source {
            Source::Mapped(map) => Reader::new(map.get_ref()),
            Source::Pipe(pipe) => Reader::from_pipe(pipe),
        };
        reader.with_context(|| name.clone())
    }
}

impl Source {
    fn file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            // SAFETY: the map is only read, and the command replaces files by renaming, never in
            // place. Like every tool that maps its input, it relies on others not to shorten it.
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                return Ok(Self::Mapped(Cursor::new(map)));
            }
        }
        Self::pipe(file)
    }

    fn pipe(mut reader: impl Read + 'static) -> io::Result<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self::Pipe(Cursor::new(head).chain(Box::new(reader))))
    }
}

impl Read for Input {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        match &mut self.source {
            Source::Mapped(map) => map.read(into),
            Source::Pipe(pipe) => pipe.read(into),
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped { map, start } => &map[*start..],
            Self::Owned(bytes) => bytes,
        }
    }
}
