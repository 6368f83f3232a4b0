//! Atomic writing.

use std::fs;

use shaderfit::internals::files::{check_writable, write};
use tempfile::tempdir;

#[test]
fn writing_replaces_the_file_and_leaves_no_draft() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("mon café.glsl");
    write(&path, "a longer first version").unwrap();
    write(&path, "second").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "second");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn checking_changes_nothing() {
    let folder = tempdir().unwrap();
    let old = folder.path().join("old");
    fs::write(&old, "kept").unwrap();
    check_writable(&old).unwrap();
    check_writable(folder.path().join("new")).unwrap();
    assert_eq!(fs::read_to_string(&old).unwrap(), "kept");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn bad_paths_are_found_and_named() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    for name in ["missing/out.glsl", "file/out.glsl", "new/", "."] {
        let path = folder.path().join(name);
        let message = check_writable(&path).unwrap_err().to_string();
        assert!(message.contains(&path.display().to_string()), "{message}");
        assert!(write(&path, "text").is_err(), "{name}");
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn permissions_are_the_old_files_or_the_usual_ones() {
        let folder = tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&old, "").unwrap();
        write(&new, "").unwrap();
        assert_eq!(mode(&new), mode(&old));

        fs::set_permissions(&old, fs::Permissions::from_mode(0o750)).unwrap();
        write(&old, "text").unwrap();
        assert_eq!(mode(&old), 0o750);
    }

    #[test]
    fn links_are_followed_even_to_a_file_not_yet_there() {
        let folder = tempdir().unwrap();
        let [link, file] = ["link", "file"].map(|name| folder.path().join(name));
        symlink("file", &link).unwrap();
        for text in ["first", "second"] {
            write(&link, text).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
        }
    }

    #[test]
    fn a_pipe_is_written_to_and_not_replaced() {
        let folder = tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        let made = std::process::Command::new("mkfifo").arg(&pipe).status();
        assert!(made.unwrap().success());
        std::thread::scope(|scope| {
            scope.spawn(|| write(&pipe, "text").unwrap());
            assert_eq!(fs::read_to_string(&pipe).unwrap(), "text");
        });
        assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo());
    }
}
