//! Reading whole files within a limit, and writing them so that neither a failure nor a slip in a
//! file's name damages what was there.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The most bytes in a file that is read whole.
pub const MOST_BYTES: u64 = 1 << 30;
/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// A file that could not be written, and why.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    /// The file, as it was named.
    pub path: PathBuf,
    /// What stood in the way.
    pub cause: io::Error,
}

/// The bytes of a file, unless there are more than [`MOST_BYTES`].
pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    check_length(length)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    // A pipe or a device tells no length.
    check_length(file.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}

pub(crate) fn check_length(bytes: u64) -> io::Result<()> {
    if bytes > MOST_BYTES {
        let message = format!("it is past the limit of {} GiB", MOST_BYTES >> 30);
        return Err(io::Error::new(ErrorKind::FileTooLarge, message));
    }
    Ok(())
}

/// Parses JSON as editors save it, which may be with a byte order mark.
pub(crate) fn parse_json<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes))
}

/// Replaces the file at `path` with `bytes`, all at once or not at all.
///
/// An existing file keeps its permissions, and a symbolic link keeps pointing at it.
pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), WriteError> {
    let path = path.as_ref();
    Destination::open(path)
        .and_then(|destination| destination.fill(bytes.as_ref()))
        .map_err(naming(path))
}

/// Finds out whether [`write()`] could write to `path`, and leaves nothing behind.
pub fn check_writable(path: impl AsRef<Path>) -> Result<(), WriteError> {
    let path = path.as_ref();
    let probe = |destination| match destination {
        // A full disk still has room for an empty file.
        Destination::File { mut draft, .. } => draft.as_file_mut().write_all(b"\n"),
        _ => Ok(()),
    };
    Destination::open(path)
        .and_then(probe)
        .map_err(naming(path))
}

/// Refuses, before any work is done, an output that cannot be written or that is the same file as
/// an input or as another output, under whatever name.
pub fn check_outputs(outputs: &[&Path], inputs: &[&Path]) -> Result<(), WriteError> {
    for (index, &output) in outputs.iter().enumerate() {
        let file = identity(output);
        let is_same = |other: &&&Path| file.is_some() && identity(other) == file;
        let clash = (inputs.iter().find(is_same).map(|input| (input, "an input"))).or(outputs
            [..index]
            .iter()
            .find(is_same)
            .map(|other| (other, "another output")));
        if let Some((other, role)) = clash {
            let cause = format!(
                "that would replace {}, which is {role}: write to another file",
                other.display()
            );
            return Err(naming(output)(io::Error::new(
                ErrorKind::InvalidInput,
                cause,
            )));
        }
        check_writable(output)?;
    }
    Ok(())
}

/// The one true name of the file that is, or would be, at `path`. Pipes and devices have none.
fn identity(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return path.canonicalize().ok().filter(|path| path.is_file());
    }
    let path = links(path).last()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

fn naming(path: &Path) -> impl FnOnce(io::Error) -> WriteError {
    let path = path.to_owned();
    |cause| WriteError { path, cause }
}

enum Destination {
    /// A draft beside the file, which takes its place once complete.
    File { draft: NamedTempFile, path: PathBuf },
    /// A pipe, a device or a file that the shell has opened, which is added to and never replaced.
    Stream(PathBuf),
    /// Opened again by name, it would have a position of its own, and the report would overwrite it.
    StandardOutput,
}

impl Destination {
    fn open(path: &Path) -> io::Result<Self> {
        match descriptor(path) {
            Some(number) if number == "1" => return Ok(Self::StandardOutput),
            Some(_) => return Ok(Self::Stream(path.to_owned())),
            None => {}
        }
        let permissions = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => return Ok(Self::Stream(path.to_owned())),
            Ok(found) => {
                // A rename would replace a read-only file without complaint.
                OpenOptions::new().write(true).open(path)?;
                Some(found.permissions())
            }
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let path = links(path).last().ok_or(ErrorKind::NotFound)?;
        let folder = path.parent().filter(|_| !names_a_folder(&path));
        // Opened by hand so that a new file gets the usual permissions, not a temporary file's.
        let draft = tempfile::Builder::new()
            .prefix(".shaderfit-")
            .make_in(folder.ok_or(ErrorKind::IsADirectory)?, |draft| {
                File::create_new(draft)
            })?;
        if let Some(permissions) = permissions {
            draft.as_file().set_permissions(permissions)?;
        }
        Ok(Self::File { draft, path })
    }

    fn fill(self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Stream(path) => OpenOptions::new().append(true).open(path)?.write_all(bytes),
            Self::StandardOutput => io::stdout().write_all(bytes).and(io::stdout().flush()),
            Self::File { mut draft, path } => {
                draft.as_file_mut().write_all(bytes)?;
                draft.as_file().sync_all()?;
                draft.persist(path)?;
                Ok(())
            }
        }
    }
}

/// Each step of a chain of links. Unlike `canonicalize`, it need not end at a file that exists.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(std::path::absolute(path).ok(), next).take(MAX_LINKS)
}

/// The number of the open file that a path such as `/dev/stdout` stands for.
fn descriptor(path: &Path) -> Option<std::ffi::OsString> {
    let folder = Path::new("/dev/fd").canonicalize().ok()?;
    let is_in_folder = |path: &Path| path.canonicalize().is_ok_and(|path| path == folder);
    let link = links(path).find(|link| link.parent().is_some_and(is_in_folder))?;
    link.file_name().map(ToOwned::to_owned)
}

fn names_a_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}

/// Bytes as a JSON string.
pub(crate) mod base64_text {
    use std::sync::Arc;

    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<[u8]>, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(from)?);
        Ok(bytes.map_err(Error::custom)?.into())
    }
}
