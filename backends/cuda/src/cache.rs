//! Compiled kernels on disk.
//!
//! An entry is an image behind a checksum, in a file that is named after all that went into it.
//! It is renamed into place whole, so processes need no lock, and a damaged one counts as missing.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

use crate::locate::folder_in;

pub(crate) fn default_folder() -> Option<PathBuf> {
    folder_in("GPRESS_CACHE_DIR").or_else(|| {
        let caches = folder_in(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
        Some(caches.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("gpress"))
    })
}

pub(crate) struct Entry<'a> {
    folder: &'a Path,
    path: PathBuf,
    key: u128,
}

impl<'a> Entry<'a> {
    pub fn new(folder: &'a Path, name: &str, inputs: &[u8]) -> Self {
        let key = xxh3_128(inputs);
        Self { folder, path: folder.join(format!("{name}-{key:032x}.kernel")), key }
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let contents = fs::read(&self.path).ok()?;
        let (checksum, image) = contents.split_first_chunk()?;
        (*checksum == self.checksum(image)).then(|| image.to_vec())
    }

    pub fn write(&self, image: &[u8]) -> io::Result<()> {
        fs::create_dir_all(self.folder)?;
        let mut file = NamedTempFile::new_in(self.folder)?;
        file.write_all(&self.checksum(image))?;
        file.write_all(image)?;
        file.persist(&self.path)?;
        Ok(())
    }

    /// Covers the key too, so that another entry under this name does not pass.
    fn checksum(&self, image: &[u8]) -> [u8; 16] {
        (xxh3_128(image) ^ self.key).to_le_bytes()
    }
}
