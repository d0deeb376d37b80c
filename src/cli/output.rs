//! Outputs that appear whole or not at all, and replace nothing unasked.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::TempPath;

use super::is_standard_stream;

/// A file, a device or standard output. A file that is dropped before [`Output::commit`] vanishes.
pub struct Output {
    name: String,
    writer: Box<dyn Write + Send>,
    rename: Option<Rename>,
}

/// The last step of writing a file.
struct Rename {
    from: TempPath,
    to: PathBuf,
    replace: bool,
}

impl Output {
    /// Opens `path` for binary data; `-` is standard output. `force` allows replacing a file and
    /// writing to a terminal.
    pub fn create(path: &Path, force: bool) -> Result<Self> {
        if is_standard_stream(path) || path == Path::new("/dev/stdout") {
            ensure!(
                force || !io::stdout().is_terminal(),
                "standard output is a terminal: redirect it, name a file, or pass --force"
            );
            let name = "standard output".to_owned();
            return Ok(Self { name, writer: Box::new(io::stdout()), rename: None });
        }
        let name = path.display().to_string();
        let opened = match fs::metadata(path) {
            // A pipe or a device such as /dev/null holds nothing to protect, and must stay itself.
            Ok(found) if !found.is_file() => {
                File::options().write(true).open(path).map(|file| (file, None))
            }
            _ if !force && path.symlink_metadata().is_ok() => return Err(exists(&name)),
            _ => create_beside(path, force).map(|(file, rename)| (file, Some(rename))),
        };
        let (file, rename) = opened.with_context(|| format!("cannot create {name}"))?;
        Ok(Self { name, writer: Box::new(file), rename })
    }

    /// Writes the last bytes, then commits.
    pub fn commit_with(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)?;
        self.commit()
    }

    /// Makes the file appear under its name.
    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        drop(self.writer);
        let Some(Rename { from, to, replace }) = self.rename else { return Ok(()) };
        let renamed = if replace { from.persist(to) } else { from.persist_noclobber(to) };
        renamed.map_err(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => exists(&self.name),
            _ => anyhow!("cannot create {}: {}", self.name, failure.error),
        })
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", self.name))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.named(error))
    }
}

fn exists(name: &str) -> anyhow::Error {
    anyhow!("{name} already exists: pass --force to replace it")
}

/// Creates a temporary file in the folder of `path`, since only a rename there is atomic.
fn create_beside(path: &Path, replace: bool) -> io::Result<(File, Rename)> {
    // A symbolic link stays one: its target is what gets replaced.
    let to = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = to.parent().unwrap_or(&to);
    // Opened here, since tempfile's own files are private to their owner whatever the umask.
    let (file, from) = tempfile::Builder::new()
        .prefix(".gpress-")
        .make_in(folder, |path| File::create_new(path))?
        .into_parts();
    #[cfg(unix)]
    super::signals::remove_on_signal(&from);
    if let Ok(replaced) = fs::metadata(&to) {
        file.set_permissions(replaced.permissions())?;
    }
    Ok((file, Rename { from, to, replace }))
}
